package home_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway-k8s/slipway/internal/home"
)

func TestFind(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	t.Setenv("HOME", filepath.Join(root, "user"))

	for _, tc := range []struct{ name, explicit, xdg, want string }{
		{"explicit", filepath.Join(root, "a"), filepath.Join(root, "xdg"), "a"},
		{"explicit and relative", "b/c", "", "b/c"},
		{"XDG", "", filepath.Join(root, "xdg"), "xdg/slipway"},
		{"relative XDG is ignored", "", "xdg", "user/.local/state/slipway"},
		{"default", "", "", "user/.local/state/slipway"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Setenv(home.Env, tc.explicit)
			t.Setenv("XDG_STATE_HOME", tc.xdg)
			dir, err := home.Find()
			if err != nil {
				t.Fatal(err)
			}
			if want := filepath.Join(root, tc.want); string(dir) != want {
				t.Errorf("got %s, want %s", dir, want)
			}
			info, err := os.Stat(string(dir))
			if err != nil {
				t.Fatal(err)
			}
			if mode := info.Mode().Perm(); mode != 0o700 {
				t.Errorf("mode is %o, want 700", mode)
			}
		})
	}
}

func TestFindNamesTheRemedy(t *testing.T) {
	t.Setenv(home.Env, filepath.Join(os.DevNull, "state"))
	if _, err := home.Find(); err == nil || !strings.Contains(err.Error(), home.Env) {
		t.Errorf("got %v, want an error that names %s", err, home.Env)
	}
}
