package server

import (
	"io/fs"
	"net/http"
	"os"
)

func newMirror(dirs []string) http.Handler {
	return http.FileServerFS(union(dirs))
}

// union is a file system in which a name means the first of the directories that has it.
type union []string

func (u union) Open(name string) (fs.File, error) {
	for _, dir := range u {
		if f, err := os.DirFS(dir).Open(name); err == nil {
			return f, nil
		}
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}
