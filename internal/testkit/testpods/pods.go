// Package testpods makes Pods and workloads for tests and benchmarks.
package testpods

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/admitc/admitc/celx"
)

// Compliant is an ordinary Pod that passes every safeguard and Restricted, and
// that no mutator changes.
func Compliant(containers int) *corev1.Pod {
	labels := map[string]string{"app": "web", "team": "shop"}
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: "web", Labels: labels, Annotations: map[string]string{"example.com/owner": "shop"}},
		Spec: corev1.PodSpec{
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			Volumes: []corev1.Volume{
				{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
				{Name: "keys", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "keys"}}},
			},
			TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{
				MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway,
				LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
			}},
		},
	}
	for i := range containers {
		pod.Spec.Containers = append(pod.Spec.Containers, Container(fmt.Sprint("app-", i), int32(8000+i)))
	}
	return pod
}

// Container is one of a Compliant Pod's.
func Container(name string, port int32) corev1.Container {
	probe := func() *corev1.Probe {
		return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(port)}}}
	}
	return corev1.Container{
		Name: name, Image: "registry.example.com/shop/web:1.4.2",
		Ports:          []corev1.ContainerPort{{ContainerPort: port}},
		Env:            []corev1.EnvVar{{Name: "MODE", Value: "production"}, {Name: "PORT", Value: fmt.Sprint(port)}},
		VolumeMounts:   []corev1.VolumeMount{{Name: "scratch", MountPath: "/tmp"}},
		Resources:      corev1.ResourceRequirements{Requests: Amounts("250m", "256Mi"), Limits: Amounts("1", "512Mi")},
		ReadinessProbe: probe(), LivenessProbe: probe(),
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
}

// Amounts is a list of CPU and memory, without whichever is empty.
func Amounts(cpu, memory string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, amount := range map[corev1.ResourceName]string{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory} {
		if amount != "" {
			list[name] = resource.MustParse(amount)
		}
	}
	return list
}

// AtCeilings is a Compliant Pod of the largest size for which costs are bounded.
func AtCeilings() *corev1.Pod {
	pod := Compliant(celx.MaxContainers)
	for i := len(pod.Spec.Volumes); i < celx.MaxVolumes; i++ {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: fmt.Sprint("data-", i), VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: fmt.Sprint("data-", i)},
		}})
	}
	for i := len(pod.Labels); i < celx.MaxKeys; i++ {
		pod.Labels[fmt.Sprint("example.com/label-", i)] = "value"
		pod.Annotations[fmt.Sprint("example.com/note-", i)] = "value"
	}
	for i := range pod.Spec.Containers {
		c := &pod.Spec.Containers[i]
		for n := len(c.Env); n < celx.MaxVariables/celx.MaxContainers; n++ {
			c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", n), Value: "value"})
		}
		for n := len(c.VolumeMounts); n < celx.MaxMounts/celx.MaxContainers; n++ {
			c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: fmt.Sprint("data-", i+n+1), MountPath: fmt.Sprint("/data/", n)})
		}
	}
	return pod
}

// Kinds lists what As can make.
var Kinds = []string{"Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "CronJob"}

// As gives a copy of the Pod, or a workload of two replicas that makes it. The
// Pod needs the label app.
func As(kind string, pod *corev1.Pod) runtime.Object {
	pod = pod.DeepCopy()
	if kind == "Pod" {
		return pod
	}
	meta := metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec}
	template.Spec.EphemeralContainers, template.Spec.RestartPolicy = nil, ""
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": pod.Labels["app"]}}
	replicas, apps, batch := new(int32(2)), metav1.TypeMeta{APIVersion: "apps/v1", Kind: kind}, metav1.TypeMeta{APIVersion: "batch/v1", Kind: kind}
	job := batchv1.JobSpec{Template: template}
	job.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	switch kind {
	case "Deployment":
		return &appsv1.Deployment{TypeMeta: apps, ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: replicas, Selector: selector, Template: template}}
	case "StatefulSet":
		return &appsv1.StatefulSet{TypeMeta: apps, ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: replicas, Selector: selector, Template: template, ServiceName: "web"}}
	case "DaemonSet":
		return &appsv1.DaemonSet{TypeMeta: apps, ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}
	case "ReplicaSet":
		return &appsv1.ReplicaSet{TypeMeta: apps, ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: replicas, Selector: selector, Template: template}}
	case "ReplicationController":
		return &corev1.ReplicationController{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}, ObjectMeta: meta,
			Spec: corev1.ReplicationControllerSpec{Replicas: replicas, Selector: selector.MatchLabels, Template: &template},
		}
	case "Job":
		return &batchv1.Job{TypeMeta: batch, ObjectMeta: meta, Spec: job}
	}
	return &batchv1.CronJob{TypeMeta: batch, ObjectMeta: meta, Spec: batchv1.CronJobSpec{Schedule: "@daily", JobTemplate: batchv1.JobTemplateSpec{Spec: job}}}
}
