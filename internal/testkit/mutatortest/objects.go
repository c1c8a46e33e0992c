package mutatortest

import (
	"fmt"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/admitc/admitc/celx"
)

// shapes wrap a Pod's spec in an object of each shape.
var shapes = []func(metav1.ObjectMeta, corev1.PodSpec) runtime.Object{
	func(meta metav1.ObjectMeta, spec corev1.PodSpec) runtime.Object {
		return &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: meta, Spec: spec}
	},
	func(meta metav1.ObjectMeta, spec corev1.PodSpec) runtime.Object {
		labels := map[string]string{"role": "web"}
		return &appsv1.Deployment{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec},
		}}
	},
	func(meta metav1.ObjectMeta, spec corev1.PodSpec) runtime.Object {
		job := &batchv1.CronJob{TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "CronJob"}, ObjectMeta: meta}
		spec.RestartPolicy = corev1.RestartPolicyNever
		job.Spec.Schedule, job.Spec.JobTemplate.Spec.Template.Spec = "@daily", spec
		return job
	},
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomObject is valid, and has no fault that the rules cannot repair.
func randomObject(r *rand.Rand) runtime.Object {
	id := func() *int64 { return pick(r, nil, new(int64(1500))) }
	spec := corev1.PodSpec{
		SecurityContext: pick(r, nil, &corev1.PodSecurityContext{RunAsUser: id(), FSGroup: id(), SupplementalGroups: pick(r, nil, []int64{1001})}),
		DNSConfig: pick(r, nil, &corev1.PodDNSConfig{}, &corev1.PodDNSConfig{Options: []corev1.PodDNSConfigOption{
			{Name: "edns0"}, {Name: pick(r, "ndots", "timeout"), Value: pick(r, nil, new("2"), new("5"))},
		}}),
		Affinity: pick(r, nil, &corev1.Affinity{}),
	}
	for i := range 1 + r.IntN(4) {
		c := corev1.Container{Name: fmt.Sprint("c", i), Image: "app:1", Resources: corev1.ResourceRequirements{
			Requests: pick(r, nil, amounts("10m", "300Mi"), amounts("250m", "300Mi")),
			Limits:   pick(r, nil, amounts("500m", "1Gi"), corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}),
		}}
		c.SecurityContext = pick(r, nil, &corev1.SecurityContext{}, &corev1.SecurityContext{
			RunAsUser: id(), RunAsGroup: id(), AllowPrivilegeEscalation: pick(r, nil, new(false)), ReadOnlyRootFilesystem: new(true),
			Capabilities: pick(r, nil, &corev1.Capabilities{
				Add: pick(r, nil, []corev1.Capability{"KILL"}), Drop: pick(r, nil, []corev1.Capability{"MKNOD"}),
			}),
		})
		if i > 0 && r.IntN(2) == 0 {
			spec.InitContainers = append(spec.InitContainers, c)
		} else {
			spec.Containers = append(spec.Containers, c)
		}
	}
	labels := pick(r, nil, map[string]string{"tier": "front"}, map[string]string{"tier": "back"})
	return pick(r, shapes...)(metav1.ObjectMeta{Name: "web", Namespace: Namespace, Labels: labels}, spec)
}

func amounts(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

// largest is at the ceilings, and every container in it lacks everything.
func largest(tier string) (meta metav1.ObjectMeta, spec corev1.PodSpec) {
	meta = metav1.ObjectMeta{Name: "large", Namespace: Namespace, Labels: map[string]string{"tier": tier}}
	for i := range celx.MaxKeys - 1 {
		meta.Labels[fmt.Sprint("label", i)] = "value"
	}
	for i := range celx.MaxVolumes {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: fmt.Sprint("v", i)})
	}
	for i := range celx.MaxContainers {
		c := corev1.Container{Name: fmt.Sprintf("c%062d", i), Image: fmt.Sprintf("%0*d:1", celx.MaxText-2, i)}
		for j := range celx.MaxVariables / celx.MaxContainers {
			c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprint("V", j)})
		}
		for j := range celx.MaxMounts / celx.MaxContainers {
			c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: fmt.Sprint("v", j), MountPath: fmt.Sprint("/v", j)})
		}
		if i%2 == 0 {
			spec.Containers = append(spec.Containers, c)
		} else {
			spec.InitContainers = append(spec.InitContainers, c)
		}
	}
	return meta, spec
}
