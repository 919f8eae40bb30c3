package spec

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var update = flag.Bool("update", false, "rewrite the expected faults in testdata")

const minimal = "name: a\nkubernetes: {version: 1.34.3}\nhosts: [{address: 192.0.2.1}]\n"

// faultText returns err as it prints, and fails the test unless it is a Faults that keeps the secret
// which all the tests use.
func faultText(t *testing.T, err error) string {
	t.Helper()
	if faults, ok := errors.AsType[Faults](err); !ok || len(faults) == 0 {
		t.Fatalf("got error %v, want Faults", err)
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a secret is shown: %v", err)
	}
	return err.Error()
}

type faultCase struct{ name, input, want string }

// faultTables reads testdata/faults, where a case is "=== NAME", a cluster file, "==>" and all its faults.
func faultTables(t testing.TB) map[string][]faultCase {
	paths, _ := filepath.Glob("testdata/faults/*.txt")
	tables := map[string][]faultCase{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range strings.Split(string(data), "=== ")[1:] {
			name, rest, _ := strings.Cut(text, "\n")
			input, want, _ := strings.Cut(rest, "==>\n")
			tables[path] = append(tables[path], faultCase{name, input, strings.TrimSpace(want)})
		}
	}
	return tables
}

func TestFaults(t *testing.T) {
	for path, table := range faultTables(t) {
		var rewritten []string
		for _, c := range table {
			t.Run(c.name, func(t *testing.T) {
				_, err := Parse("f", []byte(c.input))
				got := faultText(t, err)
				rewritten = append(rewritten, "=== "+c.name+"\n"+c.input+"==>\n"+got+"\n")
				if got != c.want && !*update {
					t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
				}
			})
		}
		if *update && len(rewritten) == len(table) {
			write(t, path, strings.Join(rewritten, "\n"))
		}
	}
}

func TestUnreadableFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "binary", "\x7fELF\x02\x01\x01\x00")
	write(t, "escape", "name: \x1b[2J\n")
	write(t, "latin1", minimal+"ssh: {keyFile: cl\xe9}\n")
	for path, want := range map[string]string{
		"no\nfile": `no\nfile: the cluster file does not exist; check the path`,
		".":        ".: the cluster file is a directory; name a file",
		"binary":   "binary: the file is binary, not text; name a YAML file saved as UTF-8",
		"escape":   "escape:1:7: control character U+001B is not allowed; delete it",
		"latin1":   "latin1:4:16: ssh.keyFile: holds bytes that are not UTF-8; save the file as UTF-8",
	} {
		_, err := Load(path)
		if got := faultText(t, err); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for c := 'b'; c <= 'z'; c++ {
		bomb += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 9) + "]\n"
	}
	tests := []struct{ name, input, want string }{
		{"size", minimal + strings.Repeat("#", maxFileSize), "larger than the limit of 10 MB"},
		{"hosts", manyHosts(maxItems + 1), "hosts: has 5001 entries; the limit is 5000"},
		{"keys", minimal + "labels: {" + strings.Repeat("a: b, ", maxItems+1) + "}", "labels: has 5001 entries"},
		{"entries", "a: [" + strings.Repeat("a,", 4<<20) + "]", "more than the limit of 250000 entries"},
		{"nesting", "a: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), "nested more than 64 deep"},
		{"nesting beyond the parser", strings.Repeat("[", 100_000), "exceeded max depth"},
		{"aliases", bomb, "expands to more than"},
		{"aliased text", "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 99) + "]", "expands to more than"},
		{"TOML", minimal + "containerd: {config: " + strings.Repeat("x", maxTOMLSize) + "}", "limit of 256 KB"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			start := time.Now()
			_, err := Parse("f", []byte(tt.input))
			if got := faultText(t, err); !strings.Contains(got, tt.want) || strings.Contains(got, "\n") {
				t.Errorf("got %.300s, want one fault with %q", got, tt.want)
			}
			// Far above the usual time, so that only a change in complexity trips it on a busy machine.
			if took := time.Since(start); took > 10*time.Second {
				t.Errorf("took %v", took)
			}
		})
	}
	if c := mustParse(t, manyHosts(maxItems)); len(c.Hosts) != maxItems {
		t.Errorf("got %d hosts", len(c.Hosts))
	}
}
