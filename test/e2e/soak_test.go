//go:build lab && soak

package e2e

import (
	"os"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-k8s/slipway/pkg/progress"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

func init() { versions = append(versions, "1.32.3", "1.34.3") }

func TestSoakThreeControlPlanesThenAnotherWorker(t *testing.T) {
	o := newOperator(t)
	o.owns(t, "three")
	hosts := []string{plane("n1"), plane("n2"), plane("n3"), worker("n4")}
	file := func(more ...string) clusterFile { return newFile(t, "three", append(hosts, more...)...) }
	o.apply(t, 0, file())
	api := o.api(t, "three")
	api.readyNodes(t, "n1", "n2", "n3", "n4")
	voters(t, "n1", "n2", "n3")

	// The new host is off at first, so that it gets a round of its own.
	const tasks = "ctr -n k8s.io tasks list | sort; systemctl show -p InvocationID kubelet containerd"
	before := on(t, "n2", tasks)
	lab(t, "kill", "n5")
	contains(t, o.apply(t, 3, file(worker("n5"))).stderr, "host/n5/facts")
	lab(t, "boot", "n5")
	o.run(t, 0, "retry", "three")
	o.run(t, 0, "follow", "three")
	unchanged(t, "what runs on n2", before, on(t, "n2", tasks))
	api.serve(t, "n5")
	contains(t, api.fetch(t, "n4", webURL), "hello from n5")

	// Leaving a host out destroys nothing, and a Node that was deleted comes back.
	if err := api.CoreV1().Nodes().Delete(t.Context(), "n4", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	contains(t, o.apply(t, 0, file()).stdout, "n5 is not in the file")
	api.readyNodes(t, "n1", "n2", "n3", "n4", "n5")
}

func TestSoakPowerLossInsideKubeadm(t *testing.T) {
	o := newOperator(t)
	o.owns(t, "cut")
	o.apply(t, 0, newFile(t, "cut", plane("n1"), worker("n2")).with(t, "version: 1.33.4", "version: 1.32.3"), "--detach")
	awaitJobOutput(t, "n1", "kubeadm-init", "The kubelet is healthy")
	reboot(t, "n1")
	awaitJobOutput(t, "n2", "kubeadm-join", "Starting the kubelet")
	reboot(t, "n2")
	o.run(t, 0, "follow", "cut", "--wait")

	api := o.api(t, "cut")
	api.readyNodes(t, "n1", "n2")
	api.serve(t, "n1")
	contains(t, api.fetch(t, "n2", webURL), "hello from n1")
}

func TestSoakBadSettingIsCorrectedByAnotherApply(t *testing.T) {
	o := newOperator(t)
	o.owns(t, "typo")
	good := newFile(t, "typo", plane("n1"))
	o.apply(t, 0, good.with(t, "kubernetes:\n", "kubernetes:\n  kubeadm: {apiServer: {extraArgs: [{name: no-such-flag, value: x}]}}\n"), "--detach")
	o.awaitStep(t, "typo", "host/n1/kubeadm-init", progress.Parked)
	contains(t, o.apply(t, 0, good).stderr, "Taking over")
	o.api(t, "typo").readyNodes(t, "n1")
}

func TestSoakOnItsOwnHostWithItsOwnContainerd(t *testing.T) {
	// As Docker's packages leave a host: containerd runs, with the CRI switched off.
	const theirs = "disabled_plugins = [\"cri\"]"
	cluster, err := spec.Load(os.Getenv(labFileEnv))
	if err != nil {
		t.Fatal(err)
	}
	on(t, "n5", `
		version=`+cluster.Containerd.Version+`
		curl -fsS "http://198.18.0.1:8080/containerd/v$version/containerd-static-$version-linux-$(dpkg --print-architecture).tar.gz" | tar -xz -C /usr
		mkdir -p /etc/containerd && echo '`+theirs+`' >/etc/containerd/config.toml
		printf '[Service]\nType=notify\nExecStart=/usr/bin/containerd\nDelegate=yes\nKillMode=process\n[Install]\nWantedBy=multi-user.target\n' \
			>/usr/lib/systemd/system/containerd.service
		systemctl -q enable --now containerd
		systemd-run -q --unit docker -p Requires=containerd.service sleep infinity`)
	const docker = "systemctl show -p InvocationID docker"
	defer func(before string) { unchanged(t, "Docker", before, on(t, "n5", docker)) }(on(t, "n5", docker))
	t.Cleanup(func() {
		on(t, "n5", `systemctl -q disable --now containerd
			rm -r /usr/lib/systemd/system/containerd.service /usr/bin/{containerd*,ctr} /etc/containerd/config.toml /opt/slipway`)
	})

	file := newFile(t, "self", "  - {address: 127.0.0.1}\n").with(t, labFile(t, "id_ed25519"), "key")
	for name, content := range map[string]string{
		"slipway": read(t, program("slipway")), "slipway-temporal": read(t, program("slipway-temporal")),
		"key": read(t, labFile(t, "id_ed25519")), "cluster.yaml": string(file),
	} {
		if _, err := tryLab(content, "exec", "n5", "--", "install", "-D", "-m", "700", "/dev/stdin", "/opt/slipway/"+name); err != nil {
			t.Fatal(err)
		}
	}
	const slipway = "cd /opt/slipway && SLIPWAY_HOME=state ./slipway "
	t.Cleanup(func() { on(t, "n5", slipway+"engine stop") })

	contains(t, on(t, "n5", slipway+"apply --yes"), "The cluster self is ready", "https://"+address("n5")+":6443")
	contains(t, on(t, "n5", slipway+"kubeconfig self >config && kubectl --kubeconfig config get nodes"), "n5", " Ready ")
	on(t, "n5", "test ! -e /usr/local/bin/containerd")
	on(t, "n5", slipway+"reset self --confirm self")
	if config := on(t, "n5", "systemctl -q is-active containerd && cat /etc/containerd/config.toml"); config != theirs {
		t.Errorf("after the reset, containerd's configuration is:\n%s", config)
	}
}
