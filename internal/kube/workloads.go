// Package kube holds facts about Kubernetes' built-in kinds.
package kube

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Workload is a Pod, or a kind that makes Pods from a template. All are at v1.
type Workload struct {
	schema.GroupResource
	Kind string
	// Template is the path to the Pod's metadata and spec. A Pod is its own template.
	Template []string
}

// Workloads lists every built-in Workload.
var Workloads = []Workload{
	workload("", "pods", "Pod"),
	workload("", "replicationcontrollers", "ReplicationController", "spec", "template"),
	workload("apps", "daemonsets", "DaemonSet", "spec", "template"),
	workload("apps", "deployments", "Deployment", "spec", "template"),
	workload("apps", "replicasets", "ReplicaSet", "spec", "template"),
	workload("apps", "statefulsets", "StatefulSet", "spec", "template"),
	workload("batch", "jobs", "Job", "spec", "template"),
	workload("batch", "cronjobs", "CronJob", "spec", "jobTemplate", "spec", "template"),
}

func workload(group, resource, kind string, template ...string) Workload {
	return Workload{schema.GroupResource{Group: group, Resource: resource}, kind, template}
}

// WorkloadOf finds the Workload that a resource holds, if any.
func WorkloadOf(resource schema.GroupResource) (Workload, bool) {
	for _, w := range Workloads {
		if w.GroupResource == resource {
			return w, true
		}
	}
	return Workload{}, false
}

// IsMisplacedWorkload recognises the likes of pods.apps, which do not exist but
// which a rule for several groups and resources multiplies out to.
func IsMisplacedWorkload(resource schema.GroupResource) bool {
	_, exists := WorkloadOf(resource)
	return !exists && slices.ContainsFunc(Workloads, func(w Workload) bool { return w.Group == resource.Group }) &&
		slices.ContainsFunc(Workloads, func(w Workload) bool { return w.Resource == resource.Resource })
}

// ContainerLists are the fields of a pod spec that hold containers.
var ContainerLists = []string{"containers", "initContainers", "ephemeralContainers"}
