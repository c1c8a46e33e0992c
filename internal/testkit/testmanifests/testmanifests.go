// Package testmanifests generates varied manifests for tests and benchmarks, the
// same ones every time.
package testmanifests

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"sigs.k8s.io/yaml"
)

// A generator writes manifests as flow YAML. Most are valid, and they break
// few rules each, so that one denial does not hide all else.
type generator struct {
	*rand.Rand
	// unrest is the chance of each choice being other than the first, which is the compliant one.
	unrest float64
}

// Mixed gives n objects of many kinds.
func Mixed(n int) string {
	g := generator{Rand: rand.New(rand.NewPCG(1, 2))}
	var text strings.Builder
	for i := range n {
		g.unrest = []float64{0.01, 0.04, 0.12, 0.4}[i%4]
		fmt.Fprintf(&text, "---\n%s\n", g.object(fmt.Sprint("generated-", i)))
	}
	return text.String()
}

// Pods gives n Pods in block YAML, as people write them, with perNamespace of them
// in each of team-0, team-1 and so on. Restricted denies about a third.
func Pods(n, perNamespace int) string {
	g := generator{rand.New(rand.NewPCG(5, 6)), 0.08}
	var text strings.Builder
	for i := range n {
		flow := fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: pod-%d, namespace: team-%d}, spec: %s}", i, i/perNamespace, g.podSpec(""))
		block, err := yaml.JSONToYAML([]byte(flow)) // it takes any YAML
		if err != nil {
			panic(err)
		}
		fmt.Fprintf(&text, "---\n%s", block)
	}
	return text.String()
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) mostly(first string, others ...string) string {
	if g.Float64() < g.unrest {
		return g.pick(others...)
	}
	return first
}

func mapping(fields ...string) string { return "{" + join(fields) + "}" }

func join(items []string) string {
	var kept []string
	for _, item := range items {
		if item != "" {
			kept = append(kept, item)
		}
	}
	return strings.Join(kept, ", ")
}

func (g generator) object(name string) string {
	labels := g.pick("app: web", "app.kubernetes.io/name: shop", "tier: back")
	wrap := func(apiVersion, kind string, fields ...string) string {
		metadata := mapping("name: "+name, g.pick("", "namespace: shop", "namespace: shop", g.mostly("namespace: tools", "namespace: kube-system")),
			g.mostly("labels: {owner: web}", "", "labels: {kubernetes.azure.com/team: a}"))
		return mapping("apiVersion: "+apiVersion, "kind: "+kind, "metadata: "+metadata, join(fields))
	}
	template := func(restart string) string {
		annotations := g.mostly("", "annotations: null", "annotations: {container.apparmor.security.beta.kubernetes.io/c0: "+g.pick("unconfined", "runtime/default", "localhost/x")+"}")
		return "template: " + mapping("metadata: "+mapping("labels: {"+labels+"}", annotations), "spec: "+g.podSpec(restart))
	}
	selector, replicas := "selector: {matchLabels: {"+labels+"}}", g.pick("", "replicas: 1", "replicas: 3")
	switch kind := g.pick("Pod", "Pod", "Pod", "Deployment", "Deployment", "ReplicaSet", "DaemonSet", "StatefulSet", "ReplicationController", "Job", "CronJob", "Service", "other"); kind {
	case "Pod":
		return wrap("v1", kind, "spec: "+g.podSpec(g.mostly("", "restartPolicy: Never")))
	case "Deployment":
		return wrap("apps/v1", kind, "spec: "+mapping(selector, replicas, g.pick("", "strategy: {type: Recreate}", "strategy: {rollingUpdate: {maxSurge: 2}}"), template("")))
	case "ReplicaSet":
		return wrap("apps/v1", kind, "spec: "+mapping(selector, replicas, template("")))
	case "DaemonSet":
		return wrap("apps/v1", kind, "spec: "+mapping(selector, g.pick("", "updateStrategy: {type: OnDelete}"), template("")))
	case "StatefulSet":
		return wrap("apps/v1", kind, "spec: "+mapping(selector, replicas, g.pick("", "updateStrategy: {type: RollingUpdate}"), "serviceName: db", template(""),
			g.pick("", "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]")))
	case "ReplicationController":
		return wrap("v1", kind, "spec: "+mapping(replicas, template("")))
	case "Job":
		return wrap("batch/v1", kind, "spec: "+mapping(template("restartPolicy: Never"),
			g.pick("", "parallelism: 2", "completions: 3", "podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: 'True'}]}]}")))
	case "CronJob":
		return wrap("batch/v1", kind, "spec: "+mapping("schedule: '0 0 * * *'", "jobTemplate: {spec: {"+template("restartPolicy: OnFailure")+"}}"))
	case "Service":
		return wrap("v1", kind, "spec: "+mapping("selector: {"+labels+"}", "ports: ["+g.pick("{port: 80}", "{port: 80, protocol: UDP}", "{port: 443, targetPort: https}")+"]",
			g.pick("", "type: NodePort", "type: LoadBalancer", "clusterIP: None", "sessionAffinity: ClientIP", "externalIPs: [192.0.2.1]", "type: ExternalName, externalName: example.com")))
	}
	return g.pick(
		wrap("storage.k8s.io/v1", "StorageClass", "provisioner: "+g.pick("disk.csi.azure.com", "kubernetes.io/azure-disk")),
		wrap("v1", "Node", "spec: "+g.pick("{}", "{taints: [{key: CriticalAddonsOnly, effect: NoSchedule}]}")),
		wrap("v1", "Namespace"),
		wrap("v1", "Secret", "stringData: {key: value}"),
		wrap("v1", "PersistentVolumeClaim", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
		wrap("networking.k8s.io/v1", "NetworkPolicy", "spec: {podSelector: {}, egress: [{ports: [{port: 53}]}]}"),
		wrap("rbac.authorization.k8s.io/v1", "RoleBinding", "roleRef: {kind: Role, name: a}, subjects: [{kind: User, name: b}]"))
}

func (g generator) podSpec(restart string) string {
	var containers []string
	for i := range 1 + g.IntN(3) {
		containers = append(containers, g.container(fmt.Sprint("c", i), true))
	}
	return mapping(restart, "containers: ["+join(containers)+"]",
		g.pick("", "", "initContainers: ["+g.container("init", false)+"]"),
		g.mostly("", "hostNetwork: true", "hostPID: true", "hostIPC: true", "hostNetwork: false", "shareProcessNamespace: true"),
		g.mostly("", "automountServiceAccountToken: false", "serviceAccount: builder", "tolerations: [{operator: Exists}]"),
		g.pick("", "", "affinity: {}", "topologySpreadConstraints: []", "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]"),
		g.mostly("securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}", "", "securityContext: {runAsUser: 0}",
			"securityContext: {runAsNonRoot: true, sysctls: [{name: kernel.msgmax, value: '1'}]}", "securityContext: {seLinuxOptions: {type: spc_t}, fsGroup: 5}"),
		g.pick("", "volumes: null", "volumes: [{name: v, "+g.mostly(g.pick("emptyDir: {}", "configMap: {name: c}", "secret: {secretName: s}"),
			"hostPath: {path: /var/log}", "nfs: {server: nfs.example.com, path: /}", "downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}",
			"projected: {sources: [{serviceAccountToken: {path: t}}]}", "rbd: {monitors: [m], image: i}", "azureDisk: {diskName: d, diskURI: 'https://example.com/d'}",
			"ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}", "emptyDir: null")+"}]"))
}

func (g generator) container(name string, probed bool) string {
	var probes string
	if probed {
		probes = g.mostly("livenessProbe: {httpGet: {port: 80}}, readinessProbe: {"+g.pick("tcpSocket: {port: 80}", "grpc: {port: 80}")+"}", "", "livenessProbe: {exec: {command: [ok]}}")
	}
	return mapping("name: "+name, probes,
		"image: '"+g.mostly("registry.example.com/app:1.2", "app", "app:latest", "registry.example.com:5000/app", "example.net/app:2", "app:latest@sha256:"+strings.Repeat("0", 64))+"'",
		g.pick("resources: {requests: {cpu: 250m, memory: 300Mi}, limits: {cpu: 1, memory: 1Gi}}", g.mostly("resources: {requests: {cpu: 0.5, memory: 1e9}}",
			"", "resources: {}", "resources: {limits: {cpu: 50m, memory: 64Mi}}", "resources: {requests: {cpu: 0.0001}}", "resources: {limits: {memory: 8Gi}}")),
		g.mostly("", "ports: [{containerPort: 80}]", fmt.Sprintf("ports: [{containerPort: %[1]d, hostPort: %[1]d}]", 1+g.IntN(9000))),
		g.mostly("", "env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]", "env: [{name: PASSWORD, value: secret}]"),
		g.mostly("securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}", "", "securityContext: {privileged: true}",
			"securityContext: {capabilities: {add: [NET_ADMIN, CHOWN]}}", "securityContext: {seccompProfile: {type: Unconfined}, runAsUser: 0}",
			"securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}"))
}
