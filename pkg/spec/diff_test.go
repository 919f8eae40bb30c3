package spec

import (
	"fmt"
	"strings"
	"testing"
)

func TestDiffNamesSettingsAndMasksSecrets(t *testing.T) {
	parse := func(text string) *Cluster {
		c, err := Parse("f", []byte("name: a\n"+text))
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	old := parse(`
kubernetes: {version: 1.34.3, kubeadm: {apiServer: {extraArgs: [{name: v, value: "2"}, {name: oidc-client-secret, value: hunter1}]}}}
hosts: [{address: 192.0.2.1, role: control-plane, name: n1}, {address: 192.0.2.2}]`)
	now := parse(`
kubernetes: {version: 1.34.3, kubeadm: {apiServer: {extraArgs: [{name: oidc-client-secret, value: hunter2}, {name: v, value: "2"}]}}}
ssh: {user: ops}
containerd: {config: "version = 2\n[registry.auth]\nusername = 'me'\nauth = 'hunter2'"}
hosts: [{address: 192.0.2.3}, {address: 192.0.2.1, role: control-plane, name: n1, labels: {pool: gpu}}]`)

	var got strings.Builder
	for _, c := range Diff(old, now) {
		fmt.Fprintf(&got, "%s: %s > %s\n", c.Path, c.Old, c.New)
	}
	want := `containerd.config.registry.auth.auth:  > (secret)
containerd.config.registry.auth.username:  > "me"
containerd.config.version:  > 2
hosts[192.0.2.2]: worker at 192.0.2.2 > 
hosts[192.0.2.3]:  > worker at 192.0.2.3
hosts[n1].labels.pool:  > "gpu"
kubernetes.kubeadm.apiServer.extraArgs[oidc-client-secret].value: (secret) > (secret)
ssh.user: "root" > "ops"
`
	for _, path := range []string{"extraEnvs[ENCRYPTION_KEY].value", "extraEnvs[DB_PASSWORD].value", "header.Authorization[0]"} {
		if !secretPath.MatchString(path) {
			t.Errorf("%s is not masked", path)
		}
	}
	if got.String() != want || len(Diff(now, now)) > 0 {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}
