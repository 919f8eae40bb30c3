package starter

import (
	"testing"

	"github.com/slipway-k8s/slipway/internal/engine"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

const smallFile = `name: small
kubernetes: {version: 1.34.3}
ssh: {password: {env: PASSWORD}}
hosts: [{address: 127.0.0.1}]
`

func TestInitWritesAValidFileOnce(t *testing.T) {
	term := newTerminal(t)
	term.says("Wrote cluster.yaml", 0, "init", "prod")
	term.says("exists", 2, "init", "other")
	term.says("prod, with Kubernetes 1.34.3 on 1 control plane and 2 worker nodes", 0, "validate")
	term.says("not a DNS label", 2, "init", "Prod: x", "-f", "other.yaml")
	term.says("other.yaml", 2, "validate", "-f", "other.yaml")
}

func TestValidateReportsEveryFaultAsJSON(t *testing.T) {
	term := newTerminal(t)
	term.write("cluster.yaml", smallFile+"netwerk: {}\nlabels: 3\n")
	var result struct {
		Valid  bool
		Faults spec.Faults
	}
	term.decode(&result, 2, "validate")
	if result.Valid || len(result.Faults) != 2 || result.Faults[0].Line != 5 || result.Faults[1].Line != 6 {
		t.Errorf("got %+v", result)
	}
}

func TestInvalidInputStartsNothing(t *testing.T) {
	term := newTerminal(t)
	term.write("cluster.yaml", smallFile)
	term.write("calico.yaml", smallFile+"network: {plugin: calico}\n")
	term.write("nokey.yaml", "name: a\nkubernetes: {version: 1.34.3}\nssh: {keyFile: gone}\nhosts: [{address: 127.0.0.1}]\n")
	for _, c := range []struct {
		says string
		args []string
	}{
		{"Did you mean this?\n\tapply", []string{"aply"}},
		{"slipway engine --help", []string{"engine", "restart"}},
		{"unknown flag", []string{"apply", "--force"}},
		{"choose text or json", []string{"list", "-o", "yaml"}},
		{"takes the name of one cluster", []string{"status"}},
		{"add --yes", []string{"apply"}},
		{"exactly one host", []string{"apply", "--yes", "--exclude", "n9"}},
		{"does not install calico", []string{"apply", "--yes", "-f", "calico.yaml"}},
		{"nokey.yaml:3:", []string{"apply", "--yes", "-f", "nokey.yaml"}},
		{"no cluster named", []string{"follow", "small"}},
		{"no cluster named", []string{"logs", "small"}},
		{"no cluster named", []string{"kubeconfig", "small"}},
		{"no cluster named", []string{"abort", "small"}},
		{"no cluster named", []string{"reset", "small", "--confirm", "small"}},
	} {
		term.says(c.says, 2, c.args...)
	}
	term.says("[]", 0, "list", "-o", "json")
	var status engine.Status
	if term.decode(&status, 0, "engine", "status"); len(status.PIDs) > 0 {
		t.Errorf("the engine was started: %+v", status)
	}
}
