package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
)

// registry is the pull half of the OCI distribution API. Its content never changes, so it is a table
// from request path to blob. It ignores the query, where containerd tells a mirror whom it stands for.
type registry map[string]blob

type blob struct {
	v1.Descriptor
	layout string
}

func newRegistry(layouts map[string]string) (registry, error) {
	r := registry{}
	for reference, dir := range layouts {
		if err := r.add(reference, dir); err != nil {
			return nil, fmt.Errorf("image %s in %s: %w", reference, dir, err)
		}
	}
	return r, nil
}

func (r registry) add(reference, dir string) error {
	index, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return err
	}
	listed, err := index.IndexManifest()
	if err != nil {
		return err
	}
	if len(listed.Manifests) != 1 {
		return fmt.Errorf("found %d images, want one", len(listed.Manifests))
	}
	top := listed.Manifests[0]
	img, err := index.Image(top.Digest)
	if err != nil {
		return err
	}
	manifest, err := img.Manifest()
	if err != nil {
		return err
	}
	repository, tag, _ := strings.Cut(reference, ":")
	base := "/v2/" + repository
	r[base+"/manifests/"+tag] = blob{top, dir}
	r[base+"/manifests/"+top.Digest.String()] = blob{top, dir}
	for _, part := range append(manifest.Layers, manifest.Config) {
		r[base+"/blobs/"+part.Digest.String()] = blob{part, dir}
	}
	return nil
}

func (r registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Docker-Distribution-API-Version", "registry/2.0")
	b, found := r[req.URL.Path]
	switch {
	case req.Method != http.MethodGet && req.Method != http.MethodHead:
		refuse(w, http.StatusMethodNotAllowed, "UNSUPPORTED", "the lab's registry is read-only")
	case found:
		w.Header().Set("Content-Type", string(b.MediaType))
		w.Header().Set("Docker-Content-Digest", b.Digest.String())
		http.ServeFile(w, req, filepath.Join(b.layout, "blobs", b.Digest.Algorithm, b.Digest.Hex))
	case req.URL.Path == "/v2/":
		w.WriteHeader(http.StatusOK)
	case strings.Contains(req.URL.Path, "/blobs/"):
		refuse(w, http.StatusNotFound, "BLOB_UNKNOWN", "the lab has no such blob")
	default:
		refuse(w, http.StatusNotFound, "MANIFEST_UNKNOWN", `the lab has no such image: was its version given to "lab up"?`)
	}
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"errors": []map[string]string{{"code": code, "message": message}}})
}
