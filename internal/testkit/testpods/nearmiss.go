package testpods

import (
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// NearMiss is a Compliant Pod with a few random changes, each at the edge of some
// rule. About a third still pass Restricted, and most are valid.
func NearMiss(random *rand.Rand) *corev1.Pod {
	pod := Compliant(1 + random.IntN(2))
	if random.IntN(3) == 0 {
		setup := Container("setup", 7000)
		setup.ReadinessProbe, setup.LivenessProbe = nil, nil
		pod.Spec.InitContainers = []corev1.Container{setup}
	}
	if random.IntN(8) == 0 {
		pod.Spec.EphemeralContainers = []corev1.EphemeralContainer{{EphemeralContainerCommon: corev1.EphemeralContainerCommon{
			Name: "debug", Image: "debug:1", SecurityContext: Container("", 0).SecurityContext,
		}}}
	}
	for range 1 + random.IntN(3) {
		Tweak(random, pod)
	}
	return pod
}

// Tweak makes one of NearMiss's changes.
func Tweak(random *rand.Rand, pod *corev1.Pod) {
	var containers []*corev1.Container
	for _, list := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range list {
			containers = append(containers, &list[i])
		}
	}
	for i := range pod.Spec.EphemeralContainers {
		containers = append(containers, (*corev1.Container)(&pod.Spec.EphemeralContainers[i].EphemeralContainerCommon))
	}
	t := tweaker{random, pod, pick(random, containers...)}
	if t.container.SecurityContext == nil {
		t.container.SecurityContext = &corev1.SecurityContext{}
	}
	if pod.Spec.SecurityContext == nil {
		pod.Spec.SecurityContext = &corev1.PodSecurityContext{}
	}
	pick(random, t.podContext, t.containerContext, t.containerContext, t.host, t.bestPractice)()
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

type tweaker struct {
	*rand.Rand
	pod       *corev1.Pod
	container *corev1.Container
}

func (t tweaker) flag() *bool  { return pick(t.Rand, nil, new(true), new(false)) }
func (t tweaker) user() *int64 { return pick(t.Rand, nil, new(int64(0)), new(int64(1000))) }

func (t tweaker) seccomp() *corev1.SeccompProfile {
	return pick(t.Rand, nil, &corev1.SeccompProfile{Type: "Unconfined"}, &corev1.SeccompProfile{Type: "RuntimeDefault"},
		&corev1.SeccompProfile{Type: "Localhost", LocalhostProfile: new("strict.json")})
}

func (t tweaker) appArmor() *corev1.AppArmorProfile {
	return pick(t.Rand, &corev1.AppArmorProfile{Type: "Unconfined"}, &corev1.AppArmorProfile{Type: "RuntimeDefault"},
		&corev1.AppArmorProfile{Type: "Localhost", LocalhostProfile: new("strict")})
}

func (t tweaker) seLinux() *corev1.SELinuxOptions {
	return &corev1.SELinuxOptions{
		Type: pick(t.Rand, "", "container_t", "container_init_t", "container_kvm_t", "container_engine_t", "spc_t"),
		User: pick(t.Rand, "", "", "", "system_u"), Role: pick(t.Rand, "", "", "", "system_r"), Level: pick(t.Rand, "", "s0:c1"),
	}
}

func (t tweaker) podContext() {
	context := t.pod.Spec.SecurityContext
	pick(t.Rand,
		func() { t.pod.Spec.SecurityContext = nil },
		func() { context.RunAsNonRoot = t.flag() },
		func() { context.RunAsUser = t.user() },
		func() { context.SeccompProfile = t.seccomp() },
		func() { context.AppArmorProfile = t.appArmor() },
		func() { context.SELinuxOptions = t.seLinux() },
		func() { context.WindowsOptions = &corev1.WindowsSecurityContextOptions{HostProcess: t.flag()} },
		func() {
			t.pod.Spec.OS = &corev1.PodOS{Name: pick(t.Rand, corev1.Windows, corev1.Windows, corev1.Linux)}
		},
		func() { t.pod.Spec.HostUsers, context.RunAsUser = t.flag(), t.user() },
		func() { t.pod.Spec.HostUsers, context.RunAsNonRoot = t.flag(), t.flag() },
		func() {
			context.Sysctls = []corev1.Sysctl{{Value: "1", Name: pick(t.Rand, "kernel.shm_rmid_forced", "kernel.msgmax", "net/ipv4/tcp_syncookies",
				"net.ipv4."+pick(t.Rand, "ip_local_port_range", "ip_unprivileged_port_start", "tcp_syncookies", "ping_group_range", "ip_local_reserved_ports"),
				"net.ipv4."+pick(t.Rand, "tcp_keepalive_time", "tcp_fin_timeout", "tcp_keepalive_intvl", "tcp_keepalive_probes", "ip_forward"),
				"net.ipv4."+pick(t.Rand, "tcp_rmem", "tcp_wmem", "tcp_slow_start_after_idle", "tcp_notsent_lowat"))}}
		},
	)()
}

func (t tweaker) containerContext() {
	context := t.container.SecurityContext
	capabilities := func(choices ...corev1.Capability) []corev1.Capability {
		return []corev1.Capability{pick(t.Rand, choices...), pick(t.Rand, choices...)}[:t.IntN(3)]
	}
	procMount := pick(t.Rand, corev1.DefaultProcMount, corev1.UnmaskedProcMount)
	pick(t.Rand,
		func() { t.container.SecurityContext = nil },
		func() { context.Privileged, context.AllowPrivilegeEscalation = t.flag(), nil },
		func() { context.AllowPrivilegeEscalation = t.flag() },
		func() { context.RunAsNonRoot = t.flag() },
		func() { context.RunAsNonRoot, t.pod.Spec.SecurityContext.RunAsNonRoot = t.flag(), t.flag() },
		func() { context.RunAsUser = t.user() },
		func() { context.SeccompProfile = t.seccomp() },
		func() { context.SeccompProfile, t.pod.Spec.SecurityContext.SeccompProfile = t.seccomp(), t.seccomp() },
		func() { context.AppArmorProfile = t.appArmor() },
		func() { context.SELinuxOptions = t.seLinux() },
		func() { context.ProcMount, t.pod.Spec.HostUsers = &procMount, t.flag() },
		func() { context.WindowsOptions = &corev1.WindowsSecurityContextOptions{HostProcess: t.flag()} },
		func() { context.Capabilities = nil },
		func() {
			context.Capabilities = &corev1.Capabilities{
				Add:  capabilities("NET_BIND_SERVICE", "NET_BIND_SERVICE", "CHOWN", "SYS_CHROOT", "NET_RAW", "CAP_CHOWN", "ALL"),
				Drop: capabilities("ALL", "ALL", "all", "NET_RAW"),
			}
		},
	)()
}

func (t tweaker) host() {
	spec, c := &t.pod.Spec, t.container
	host, port := pick(t.Rand, "", "example.com"), intstr.FromInt32(80)
	probe := &corev1.Probe{ProbeHandler: pick(t.Rand,
		corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Host: host, Port: port}},
		corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Host: host, Port: port}})}
	hook := &corev1.LifecycleHandler{HTTPGet: probe.HTTPGet, TCPSocket: probe.TCPSocket}
	pick(t.Rand,
		func() { *pick(t.Rand, &spec.HostNetwork, &spec.HostPID, &spec.HostIPC) = true },
		func() {
			c.Ports = append(c.Ports, corev1.ContainerPort{ContainerPort: 90, HostPort: pick[int32](t.Rand, 0, 90)})
		},
		func() { *pick(t.Rand, &c.LivenessProbe, &c.ReadinessProbe, &c.StartupProbe) = probe },
		func() {
			c.Lifecycle = pick(t.Rand, &corev1.Lifecycle{PostStart: hook}, &corev1.Lifecycle{PreStop: hook})
		},
		func() {
			key := pick(t.Rand, "container.apparmor.security.beta.kubernetes.io/"+c.Name, "container.seccomp.security.alpha.kubernetes.io/"+c.Name,
				"container.seccomp.security.alpha.kubernetes.io/absent", "seccomp.security.alpha.kubernetes.io/pod")
			t.pod.Annotations[key] = pick(t.Rand, "", "runtime/default", "docker/default", "localhost/strict", "unconfined", "runtime/default2")
		},
		func() {
			spec.Volumes[1].VolumeSource = pick(t.Rand,
				corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/var/log"}},
				corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{Server: "example.com", Path: "/"}},
				corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: pick(t.Rand, "model", "model:1")}},
				corev1.VolumeSource{CSI: &corev1.CSIVolumeSource{Driver: "example.com"}},
				corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "a"}}},
				corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{}},
				corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}},
				corev1.VolumeSource{})
		},
	)()
}

func (t tweaker) bestPractice() {
	c := t.container
	amounts := func() corev1.ResourceList {
		return Amounts(pick(t.Rand, "", "0", "10m", "100m", "2"), pick(t.Rand, "", "10Mi", "100Mi", "1Gi"))
	}
	pick(t.Rand,
		func() {
			c.Image = pick(t.Rand, "nginx", "nginx:latest", "example.com:5000/app", "example.com:5000/app:1")
		},
		func() { *pick(t.Rand, &c.LivenessProbe, &c.ReadinessProbe) = nil },
		func() { c.Resources = corev1.ResourceRequirements{} },
		func() { c.Resources = corev1.ResourceRequirements{Requests: amounts(), Limits: amounts()} },
		func() { t.pod.Spec.TopologySpreadConstraints = nil },
		func() { t.pod.Spec.RestartPolicy = corev1.RestartPolicyNever },
		func() {
			t.pod.Labels[pick(t.Rand, "kubernetes.azure.com/team", "kubernetes.azure.com.example/team")] = "shop"
		},
	)()
}
