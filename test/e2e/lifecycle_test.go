//go:build lab

package e2e

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-k8s/slipway/pkg/progress"
)

// lifecycle is one cluster from its first apply to its reset. Each stage builds on those before it.
type lifecycle struct {
	*operator
	file    clusterFile
	hosts   []string
	secrets secrets
}

func TestLifecycle(t *testing.T) {
	l := newLifecycle(t)
	for _, stage := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"a wrong key parks", l.wrongKeyParks},
		{"a corrected apply takes over, and outlives kill -9", l.outlivesKill},
		{"the file's settings reach the nodes", l.settingsArrive},
		{"a second apply changes nothing", l.secondApply},
		{"nor does a plan", l.planChangesNothing},
		{"bad input changes nothing", l.badInput},
		{"a bad containerd configuration is put back", l.badContainerd},
		{"a bad balancer image is not used", l.badBalancer},
		{"pods reach each other, also after a reboot", l.podsTalk},
		{"no secret is left anywhere", l.noSecrets},
		{"reset spares what is not the cluster's", l.reset},
		{"a worker node that loses power parks alone", l.powerLoss},
		{"no secret is left by failures either", l.noSecrets},
		{"a host is removed only when that is asked for", l.remove},
	} {
		if !t.Run(stage.name, stage.run) {
			return
		}
	}
}

// newLifecycle logs in to each host in another way.
func newLifecycle(t *testing.T) *lifecycle {
	const passphrase = "a passphrase with $dollars and 'quotes'"
	l := &lifecycle{operator: newOperator(t), hosts: []string{"n1", "n2", "n3"}}
	l.owns(t, "life")
	key, err := ssh.ParseRawPrivateKey([]byte(read(t, labFile(t, "id_ed25519"))))
	if err != nil {
		t.Fatal(err)
	}
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase))
	if err != nil {
		t.Fatal(err)
	}
	l.secrets = secrets{"the passphrase": passphrase, "the password": strings.TrimSpace(read(t, labFile(t, "password")))}
	l.secrets.addKey("the SSH key", read(t, labFile(t, "id_ed25519")))
	l.secrets.addKey("the locked SSH key", string(pem.EncodeToMemory(locked)))

	l.file = newFile(t, "life",
		plane("n1"),
		worker("n2", "labels: {pool: gpu}", "kubelet: {maxPods: 42}", fmt.Sprintf("ssh: {keyFile: %q, passphrase: {file: %q}, bastion: {address: %s}}",
			write(t, "locked", string(pem.EncodeToMemory(locked))), write(t, "passphrase", passphrase), address("n4"))),
		worker("n3", `taints: ["example.com/slow=yes:PreferNoSchedule"]`, fmt.Sprintf("ssh: {user: ops, password: {file: %q}}", labFile(t, "password"))),
	).with(t, "kubernetes:\n", "kubernetes:\n  extraSANs: [k8s.example.com]\n"+
		"  kubeadm: {apiServer: {extraArgs: [{name: event-ttl, value: 2h}]}}\n"+
		"  patches: [{target: kube-scheduler, patch: {metadata: {annotations: {patched: \"it's $HOME\"}}}}]\n")
	return l
}

func (l *lifecycle) footprints(t *testing.T) (all string) {
	for _, host := range l.hosts {
		all += footprint(t, host) + "\n"
	}
	return all
}

func (l *lifecycle) wrongKeyParks(t *testing.T) {
	wrong, err := ssh.MarshalPrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), "")
	if err != nil {
		t.Fatal(err)
	}
	before := l.footprints(t)
	r := l.apply(t, 3, l.file.with(t, labFile(t, "id_ed25519"), write(t, "wrong", string(pem.EncodeToMemory(wrong)))))
	contains(t, r.stderr, "host/n1/facts", "refused the login", "Correct the ssh block", "slipway retry life")
	if state := l.status(t, "life").Operation.State; state != progress.Parked {
		t.Errorf("the operation is %s, want it parked", state)
	}
	unchanged(t, "a host", before, l.footprints(t))
}

func (l *lifecycle) outlivesKill(t *testing.T) {
	stuck := l.status(t, "life").Operation.Epoch
	cli := l.command(t.Context(), "apply", "--yes", "-f", l.file.save(t))
	if err := cli.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the corrected apply has taken over", func() error {
		if op := l.status(t, "life").Operation; op.Epoch <= stuck {
			return fmt.Errorf("operation %d is %s", op.Epoch, op.State)
		}
		return nil
	})
	contains(t, l.apply(t, 0, l.file, "--detach").stderr, "Attaching")
	contains(t, l.apply(t, 4, l.file, "--exclude", "n3").stderr, "life is held by the apply")

	awaitJobOutput(t, "n1", "kubeadm-init", "[certs]")
	if err := cli.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	l.kill(t, "worker", "temporal")
	if err := cli.Wait(); err == nil {
		t.Fatal("the apply ended before it was killed")
	}
	on(t, "n1", "test ! -e /var/lib/slipway-node/jobs/kubeadm-init/status")

	contains(t, l.run(t, 0, "follow", "life").stdout, "The cluster life is ready", "https://"+address("n1")+":6443")
	if runs := jobRuns(t, "n1", "kubeadm-init"); runs != 1 {
		t.Errorf("kubeadm init ran %d times, want once", runs)
	}
	if n := strings.Count(l.run(t, 0, "logs", "life", "--host", "n1").stdout, "Applied essential addon: kube-proxy"); n != 1 {
		t.Errorf("the log has kubeadm's last words %d times, want once", n)
	}
}

func (l *lifecycle) settingsArrive(t *testing.T) {
	api := l.api(t, "life")
	nodes := api.readyNodes(t, l.hosts...)
	if n2 := nodes["n2"]; n2.Labels["pool"] != "gpu" || n2.Status.Capacity.Pods().Value() != 42 || nodes["n3"].Status.Capacity.Pods().Value() != 110 {
		t.Errorf("n2 has the labels %v and room for %v pods", n2.Labels, n2.Status.Capacity.Pods())
	}
	for name, key := range map[string]string{"n1": "node-role.kubernetes.io/control-plane", "n3": "example.com/slow"} {
		if !slices.ContainsFunc(nodes[name].Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key }) {
			t.Errorf("%s has the taints %v, want %s", name, nodes[name].Spec.Taints, key)
		}
	}
	contains(t, on(t, "n1", "HOME=/root kubectl -n kube-system get pod kube-apiserver-n1 kube-scheduler-n1 -o yaml"), "--event-ttl=2h", "patched: it's $HOME")
	on(t, "n1", "curl -fsS --cacert /etc/kubernetes/pki/ca.crt --resolve k8s.example.com:6443:127.0.0.1 https://k8s.example.com:6443/livez")
	tokens, err := api.CoreV1().Secrets("kube-system").List(t.Context(), metav1.ListOptions{LabelSelector: "slipway/join-token"})
	if err != nil || len(tokens.Items) > 0 {
		t.Errorf("%d join tokens are left (%v)", len(tokens.Items), err)
	}
}

func (l *lifecycle) secondApply(t *testing.T) {
	before := l.footprints(t)
	op := decode[report](t, l.apply(t, 0, l.file, "-o", "json")).Operation
	if !op.Unchanged {
		t.Errorf("it ran these steps: %+v", op.Steps)
	}
	unchanged(t, "a host", before, l.footprints(t))
}

func (l *lifecycle) badInput(t *testing.T) {
	on(t, "n5", "mkdir -p /etc/kubernetes && echo theirs >/etc/kubernetes/kubelet.conf")
	defer on(t, "n5", "rm -r /etc/kubernetes")
	stranger := newOperator(t)
	all := func() string { return l.footprints(t) + footprint(t, "n4") + footprint(t, "n5") }
	before := all()
	for _, c := range []struct {
		by   *operator
		file clusterFile
		want string
	}{
		{l.operator, "", "the file has no settings"},
		{l.operator, "name: [life\n", "cluster.yaml:"},
		{l.operator, newFile(t, "other", plane("n4"), worker("n4")), address("n4")},
		{l.operator, newFile(t, "other", plane("n4"), worker("n2")), `n2 belongs to the cluster "life"`},
		{stranger, newFile(t, "life", plane("n4"), worker("n2")), "another Slipway store"},
		{l.operator, newFile(t, "other", plane("n4"), worker("n5")), "n5 belongs to another cluster"},
		{l.operator, l.file + "network: {podCIDR: 10.200.0.0/16}\n", "network.podCIDR cannot change"},
	} {
		contains(t, c.by.apply(t, 2, c.file).stderr, c.want)
	}
	l.run(t, 2, "reset", "life", "--confirm", "lfie")
	unchanged(t, "a host", before, all())
	on(t, "n4", "test ! -e /var/lib/slipway-node")
	if list := l.run(t, 0, "list").stdout; strings.Contains(list, "other") {
		t.Errorf("a refused cluster is listed:\n%s", list)
	}
}

func (l *lifecycle) badContainerd(t *testing.T) {
	const setting = "restrict_oom_score_adj = true\n"
	config, others := on(t, "n1", "cat /etc/containerd/config.toml"), footprint(t, "n2")+footprint(t, "n3")
	r := l.apply(t, 3, l.file.with(t, setting, setting+"      containerd.default_runtime_name = \"none\"\n"))
	contains(t, r.stderr, "host/n1/containerd", "without its CRI plugin", "previous configuration is back")
	unchanged(t, "n1's configuration", config, on(t, "n1", "cat /etc/containerd/config.toml"))
	unchanged(t, "another host", others, footprint(t, "n2")+footprint(t, "n3"))
	l.apply(t, 0, l.file)
}

func (l *lifecycle) podsTalk(t *testing.T) {
	api := l.api(t, "life")
	api.serve(t, "n2")
	contains(t, api.fetch(t, "n3", webURL), "hello from n2")
	reboot(t, "n2")
	contains(t, api.fetch(t, "n3", webURL), "hello from n2")
	reboot(t, "n1")
	contains(t, api.fetch(t, "n3", webURL), "hello from n2")
}

func (l *lifecycle) noSecrets(t *testing.T) {
	searchForSecrets(t, l.operator, l.secrets, "life", l.hosts...)
}

func (l *lifecycle) reset(t *testing.T) {
	// The volume is on the same file system as the kubelet's directory, and has a mount of its own below it.
	on(t, "n2", `
		volume='/var/lib/kubelet/pods/x/volumes/local 1'
		mkdir -p /srv/volume/inner "$volume"
		mount --bind /srv/volume /srv/volume && mount --make-shared /srv/volume
		mount -t tmpfs inner /srv/volume/inner
		echo precious | tee /srv/volume/file /srv/volume/inner/file
		mount --rbind /srv/volume "$volume"
		echo precious >/etc/kubernetes/audit.yaml
		iptables -N THEIRS && iptables -A FORWARD -j THEIRS && iptables -t nat -A POSTROUTING -s 192.0.2.0/24 -j MASQUERADE`)
	contains(t, l.run(t, 0, "reset", "life", "--confirm", "life").stdout, "was reset")

	if got := on(t, "n2", "cat /srv/volume/{,inner/}file /etc/kubernetes/audit.yaml && rm /etc/kubernetes/audit.yaml"); strings.Count(got, "precious") != 3 {
		t.Errorf("the three files hold %q", got)
	}
	contains(t, on(t, "n2", "iptables-save"), "-A FORWARD -j THEIRS", "-s 192.0.2.0/24 -j MASQUERADE")
	for _, host := range l.hosts {
		if left := on(t, host, `
			{ iptables-save; ip6tables-save; ip route; ip link; ip netns; findmnt -rn -o TARGET | grep -vx /var/lib/containerd; ps -eo comm; cat /etc/hosts; } |
				grep -iE 'kube|slipway|haproxy|10\.244|containerd|pause|etcd|cni' || true
			find /etc/kubernetes/* /var/lib/{etcd,kubelet}/* /var/lib/slipway-node /etc/slipway-node /usr/local/bin/* /root/.kube/config 2>/dev/null || true`); left != "" {
			t.Errorf("%s still has:\n%s", host, left)
		}
	}
}

func (l *lifecycle) powerLoss(t *testing.T) {
	l.apply(t, 0, l.file, "--detach")
	l.awaitStep(t, "life", "host/n3/containerd", progress.Succeeded)
	lab(t, "kill", "n3")
	contains(t, l.run(t, 3, "follow", "life").stderr, "host/n3/", "keeps trying")
	r := l.status(t, "life")
	for _, step := range r.Operation.Steps {
		if step.Host != "n3" && step.State != progress.Succeeded {
			t.Errorf("%s is %s while n3 is off", step.ID, step.State)
		}
	}
	l.api(t, "life").readyNodes(t, "n1", "n2")

	lab(t, "boot", "n3")
	l.run(t, 0, "follow", "life")
	l.api(t, "life").readyNodes(t, l.hosts...)
}
