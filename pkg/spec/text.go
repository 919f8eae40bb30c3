package spec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
)

// readFile reads at most limit+1 bytes, so that a device or a huge file costs nothing. Its errors
// leave out the path and read on from it: "does not exist".
func readFile(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, unreadable(err)
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return nil, unreadable(err)
	}
	return data, nil
}

func unreadable(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("does not exist; check the path")
	case errors.Is(err, syscall.EISDIR):
		return errors.New("is a directory; name a file")
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("cannot be read: %w", err)
}

// toUTF8 undoes what editors add: a byte-order mark, and UTF-16 with or without one.
func toUTF8(data []byte) string {
	var order encoding.Endianness
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")), len(data) > 3 && data[0] != 0 && data[1] == 0 && data[3] == 0:
		order = encoding.LittleEndian
	case bytes.HasPrefix(data, []byte("\xfe\xff")), len(data) > 3 && data[0] == 0 && data[1] != 0 && data[2] == 0:
		order = encoding.BigEndian
	default:
		return strings.TrimLeft(string(data), "\ufeff")
	}
	decoded, err := encoding.UTF16(order, encoding.UseBOM).NewDecoder().Bytes(data)
	if err != nil {
		return string(data)
	}
	return string(decoded)
}

var unixNewlines = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// setText turns the file's bytes into text that the YAML parser can take, or reports why it cannot.
func (r *report) setText(data []byte) bool {
	// Bytes of a legacy encoding are harmless in comments. In a value, the decoder refuses their stand-in.
	r.text = strings.ToValidUTF8(unixNewlines.Replace(toUTF8(data)), string(utf8.RuneError))
	if strings.Contains(r.text, "\x00") {
		r.add(position{}, "", "the file is binary, not text; name a YAML file saved as UTF-8")
		return false
	}
	pos := position{line: 1}
	structural := true // where YAML needs a real space: in indentation, and after a list's "-" or a ":"
	inComment := false
	for _, c := range r.text {
		pos.column++
		switch {
		case c == '\n':
			pos, structural, inComment = position{line: pos.line + 1}, true, false
		case c == ' ' || c == '\t':
		case unicode.IsControl(c):
			r.add(pos, "", "control character %U is not allowed; delete it", c)
			return false
		case structural && unicode.IsSpace(c):
			r.add(pos, "", "%U only looks like a space, as in text copied from a web page; type a plain space", c)
			return false
		default:
			inComment = inComment || c == '#'
			structural = !inComment && (c == ':' || c == '-' && structural)
		}
	}
	return true
}

// line returns the file's nth line, or "" if it has none.
func (r *report) line(n int) string {
	for line := range strings.SplitSeq(r.text, "\n") {
		if n--; n == 0 {
			return line
		}
	}
	return ""
}
