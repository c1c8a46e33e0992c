package validators

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/admitc/admitc/celx"
)

// A side makes objects at the ceilings. The good ones break no rule of the test,
// and the bad ones break each wherever they can. Names start with the side.
type side string

const (
	good side = "good"
	bad  side = "bad"
)

func pick[T any](s side, ifGood, ifBad T) T {
	if s == good {
		return ifGood
	}
	return ifBad
}

func times[T any](n int, item func(i int) T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

// numbered fills in a pattern with each number below n.
func numbered(n int, pattern string) []string {
	return times(n, func(i int) string { return fmt.Sprintf(pattern, i) })
}

func padded(text string, length int) string { return text + strings.Repeat("x", length-len(text)) }

func (s side) name(i int) string     { return padded(fmt.Sprintf("%s-%d-", s, i), 63) }
func (s side) variable(i int) string { return padded(fmt.Sprintf("%s_%d_", s, i), 32) }
func (s side) firstPort() int        { return pick(s, 10_000, 20_000) }

// image matches only the last of the entries that allow it.
func (s side) image() string {
	suffix := pick(s, ":v1", ":latest") + "@sha256:" + strings.Repeat("a", 64)
	return padded(fmt.Sprintf("%s-%d.example.com/%[1]s-%[2]d/", s, entries-1), celx.MaxText-len(suffix)) + suffix
}

func (s side) metadata() metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: string(s), Labels: map[string]string{}, Annotations: map[string]string{}}
	for i := range celx.MaxKeys {
		meta.Labels[s.name(i)], meta.Annotations[s.name(i)] = s.name(i), padded(string(s), celx.MaxText)
	}
	return meta
}

func (s side) volume(i int) corev1.Volume {
	v := corev1.Volume{Name: s.name(i)}
	switch last := celx.MaxVolumes - 1; {
	case i == last:
		v.FlexVolume = &corev1.FlexVolumeSource{Driver: fmt.Sprintf("%s/driver-0", s)}
	case i >= last-celx.MaxImageVolumes:
		v.Image = &corev1.ImageVolumeSource{Reference: s.image()}
	default:
		// Only every other bad path is outside the list, so that the rest can be mounted wrongly.
		v.HostPath = &corev1.HostPathVolumeSource{Path: padded(fmt.Sprintf("/%s-%d/", []side{good, s}[i%2], entries-1), celx.MaxText)}
	}
	return v
}

func (s side) container(i int) corev1.Container {
	probe := &corev1.Probe{PeriodSeconds: pick[int32](s, 10, 99)}
	probe.TCPSocket = &corev1.TCPSocketAction{Port: intstr.FromInt32(80)}
	return corev1.Container{
		Name: s.name(i), Image: s.image(), LivenessProbe: probe, ReadinessProbe: probe,
		Env: times(celx.MaxVariables/celx.MaxContainers, func(j int) corev1.EnvVar { return corev1.EnvVar{Name: s.variable(j)} }),
		VolumeMounts: times(mounts, func(j int) corev1.VolumeMount {
			return corev1.VolumeMount{Name: s.name(j), MountPath: fmt.Sprint("/", j), ReadOnly: s == good}
		}),
		Ports: times(celx.MaxInnerItems, func(j int) corev1.ContainerPort {
			port := int32(s.firstPort() + i*celx.MaxInnerItems + j)
			return corev1.ContainerPort{ContainerPort: port, HostPort: port}
		}),
		SecurityContext: &corev1.SecurityContext{
			Privileged: new(s == bad), ReadOnlyRootFilesystem: new(s == good),
			ProcMount:       new(pick(s, corev1.DefaultProcMount, corev1.UnmaskedProcMount)),
			SeccompProfile:  &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeLocalhost, LocalhostProfile: new(s.name(0))},
			AppArmorProfile: &corev1.AppArmorProfile{Type: corev1.AppArmorProfileTypeLocalhost, LocalhostProfile: new(s.name(0))},
		},
	}
}

const mounts = celx.MaxMounts / celx.MaxContainers

// podSpec has image volumes only if the server is modern enough.
func (s side) podSpec(modern bool) corev1.PodSpec {
	spec := corev1.PodSpec{
		Volumes: times(celx.MaxVolumes, s.volume), ServiceAccountName: string(s), ShareProcessNamespace: new(s == bad), HostUsers: new(false),
		SecurityContext: &corev1.PodSecurityContext{Sysctls: times(celx.MaxItems, func(i int) corev1.Sysctl {
			return corev1.Sysctl{Name: fmt.Sprintf("kernel.%s%d", s, i), Value: "1"}
		})},
	}
	all := times(celx.MaxContainers, s.container)
	spec.Containers, spec.InitContainers = all[:len(all)/2], all[len(all)/2:]
	for i := range spec.InitContainers {
		spec.InitContainers[i].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
	for i, v := range spec.Volumes {
		if v.Image != nil && !modern {
			spec.Volumes[i].VolumeSource = spec.Volumes[0].VolumeSource
		}
	}
	return spec
}

// objects gives the largest object of each resource that the test's rules name.
func (s side) objects(modern bool) map[string]runtime.Object {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{s.name(0): s.name(0)}}
	return map[string]runtime.Object{
		"pods": &corev1.Pod{ObjectMeta: s.metadata(), Spec: s.podSpec(modern)},
		"deployments": &appsv1.Deployment{ObjectMeta: s.metadata(), Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(0)), Selector: selector, Template: corev1.PodTemplateSpec{ObjectMeta: s.metadata(), Spec: s.podSpec(modern)},
		}},
		"services":  &corev1.Service{ObjectMeta: s.metadata(), Spec: s.serviceSpec()},
		"ingresses": &networkingv1.Ingress{ObjectMeta: s.metadata(), Spec: s.ingressSpec()},
	}
}

func (s side) serviceSpec() corev1.ServiceSpec {
	return corev1.ServiceSpec{
		Type: pick(s, corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort),
		Ports: times(celx.MaxItems, func(i int) corev1.ServicePort {
			return corev1.ServicePort{Name: s.name(i), Port: int32(i + 1)}
		}),
	}
}

func (s side) ingressSpec() networkingv1.IngressSpec {
	host := func(s side, i int) string { return strings.Repeat(s.name(i%celx.MaxItems)+".", 3) + "example.com" }
	path := networkingv1.HTTPIngressPath{Path: "/", PathType: new(networkingv1.PathTypePrefix)}
	path.Backend.Service = &networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: int32(s.firstPort())}}
	http := &networkingv1.HTTPIngressRuleValue{Paths: times(celx.MaxInnerItems, func(int) networkingv1.HTTPIngressPath { return path })}
	return networkingv1.IngressSpec{
		Rules: times(celx.MaxItems, func(i int) networkingv1.IngressRule {
			return networkingv1.IngressRule{Host: host(s, i), IngressRuleValue: networkingv1.IngressRuleValue{HTTP: http}}
		}),
		TLS: times(celx.MaxItems, func(i int) networkingv1.IngressTLS {
			return networkingv1.IngressTLS{Hosts: times(celx.MaxInnerItems, func(j int) string { return host(good, i+j) })}
		}),
	}
}
