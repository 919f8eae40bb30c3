//go:build linux

package parts

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestKubernetesFromSiteIsChecksummed(t *testing.T) {
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte("genuine")))
	for content, wantErr := range map[string]bool{"genuine": false, "damaged": true} {
		t.Run(content, func(t *testing.T) {
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasSuffix(r.URL.Path, ".sha256") {
					_, _ = fmt.Fprintln(w, sum)
				} else {
					_, _ = fmt.Fprint(w, content)
				}
			}))
			defer site.Close()

			k, dir := kubernetes{Version: "1.33.4", Programs: []string{"kubeadm"}, Site: site.URL}, t.TempDir()
			if err := k.Build(t.Context(), dir); (err != nil) != wantErr {
				t.Fatalf("Build() = %v, want an error: %t", err, wantErr)
			}
			if got, _ := os.ReadFile(filepath.Join(k.binDir(dir), "kubeadm.sha256")); !wantErr && string(got) != sum {
				t.Errorf("the mirror's checksum is %q, want %q", got, sum)
			}
		})
	}
}
