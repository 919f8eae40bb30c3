//go:build lab

package e2e

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
)

var bootstrapToken = regexp.MustCompile(`\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)

// secrets maps a name to a piece of text that only that secret has.
type secrets map[string]string

// addKey takes the last full line of a PEM file, since the first ones are alike in all keys.
func (s secrets) addKey(name, pem string) {
	lines := strings.Split(strings.TrimSpace(pem), "\n")
	s[name] = lines[len(lines)-4]
}

// foundIn names the secrets in text, whether plain or inside base64.
func (s secrets) foundIn(text string) (names []string) {
	for name, secret := range s {
		found := strings.Contains(text, secret)
		for shift := range 3 {
			rest := secret[shift:]
			found = found || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
		}
		if found {
			names = append(names, name)
		}
	}
	if token := bootstrapToken.FindString(text); token != "" {
		names = append(names, "the token "+token)
	}
	return names
}

// searchForSecrets reads everything that an operation leaves behind, on the operator's machine and on the hosts.
func searchForSecrets(t *testing.T, o *operator, known secrets, cluster string, hosts ...string) {
	t.Helper()
	for _, name := range []string{"ca", "front-proxy-ca", "etcd/ca", "sa"} {
		key := on(t, hosts[0], "cat /etc/kubernetes/pki/"+name+".key")
		known.addKey(name+".key", key)
		for _, planted := range []string{key, base64.StdEncoding.EncodeToString([]byte("x" + key)), "--token abcdef.0123456789abcdef"} {
			if len(known.foundIn(planted)) == 0 {
				t.Fatal("the search misses a planted secret")
			}
		}
	}

	places := map[string]string{"the histories": histories(t, o), "slipway logs": o.run(t, 0, "logs", cluster).stdout}
	places["what the commands printed"] = o.seen.String()
	contains(t, places["the histories"], `"step":"host/`+hosts[1]+`/kubeadm-join"`)
	contains(t, places["slipway logs"], "This node has joined the cluster")
	for _, pattern := range []string{"*.db", "*.db-wal", "logs/*"} {
		paths, _ := filepath.Glob(filepath.Join(o.home, pattern))
		if len(paths) == 0 {
			t.Errorf("the state directory has no %s", pattern)
		}
		for _, path := range paths {
			if data, err := os.ReadFile(path); err == nil {
				places[path] = string(data)
			}
		}
	}
	for _, host := range hosts {
		places[host+"'s journal"] = on(t, host, "journalctl -q --all -o export")
		places[host+"'s jobs"] = on(t, host, "find /var/lib/slipway-node -type f -exec cat {} +")
		contains(t, places[host+"'s journal"], "Slipway job kubeadm-")
	}
	for place, text := range places {
		if found := known.foundIn(text); len(found) > 0 {
			t.Errorf("%s: found %s", place, strings.Join(found, ", "))
		}
	}
}

// histories returns every event of every workflow. In protobuf's binary form, payloads stand decoded.
func histories(t *testing.T, o *operator) string {
	t.Helper()
	var text strings.Builder
	for _, history := range o.histories(t) {
		data, err := proto.Marshal(history)
		if err != nil {
			t.Fatal(err)
		}
		text.Write(data)
	}
	return text.String()
}
