package spec

import (
	"cmp"
	"strings"

	"github.com/agnivade/levenshtein"
)

// synonyms are other tools' words for our keys, folded. Spelling alone would not find them.
var synonyms = map[string]string{
	"ip": "address", "host": "address", "hostname": "name", "nodes": "hosts", "username": "user",
	"key": "keyFile", "keypath": "keyFile", "identityfile": "keyFile", "privatekey": "keyFile",
	"proxyjump": "bastion", "cni": "plugin", "podsubnet": "podCIDR", "servicesubnet": "serviceCIDR",
	"clustername": "name", "certsans": "extraSANs",
}

// unknownKey reports a key that its struct lacks, with the best guess at what was meant.
func unknownKey(e entry) {
	in := e.at.parent
	// In braces, "password:text" is all one key, so the fault must not show it.
	if end := strings.IndexAny(e.key, ":= "); end > 0 {
		if f, ok := findField(in.shape, e.key[:end]); ok {
			in.key(f.key).faultAt(e.keyPos, "put a colon and a plain space between the key and its value")
			return
		}
	}
	meant, advice := guess(in, e.key)
	e.at.faultAt(e.keyPos, "unknown key; %s", advice)
	if meant != nil && !meant.given() {
		meant.silence() // that it is missing is the same mistake
	}
}

func guess(in *place, key string) (meant *place, advice string) {
	var keys []string
	for _, f := range fieldsOf(in.shape) {
		if _, ok := findField(f.Type, key); ok {
			return in.key(f.key).key(key), "it belongs under " + quote(f.key)
		}
		keys = append(keys, f.key)
	}
	if near := nearest(key, keys); near != "" {
		return in.key(near), "did you mean " + quote(near) + "?"
	}
	for outer := in.parent; outer != nil; outer = outer.parent {
		if _, ok := findField(outer.shape, key); ok {
			return outer.key(key), "it belongs further out, in " + cmp.Or(outer.path(), "the file's top level")
		}
	}
	return nil, "use " + either(keys)
}

var wordBreaks = strings.NewReplacer("_", "", "-", "", " ", "")

// fold drops the differences between camelCase, snake_case and kebab-case.
func fold(s string) string { return strings.ToLower(wordBreaks.Replace(s)) }

// nearest returns the key that word most resembles, or "" if it resembles none.
func nearest(word string, keys []string) string {
	if len(word) > 64 {
		return ""
	}
	word = fold(word)
	best, least := "", max(2, len(word)/3)+1
	for _, key := range keys {
		d := levenshtein.ComputeDistance(word, fold(key))
		if d > 0 && synonyms[word] == key {
			return key
		}
		if d < least {
			best, least = key, d
		}
	}
	return best
}

// choose returns the choice that value names, in any letter case.
func choose[S ~string](at *place, value S, choices ...S) S {
	for _, choice := range choices {
		if fold(string(value)) == fold(string(choice)) {
			return choice
		}
	}
	if value == "" {
		at.fault("is required; use %s", either(choices))
	} else {
		at.fault("%s is not known; use %s", quote(string(value)), either(choices))
	}
	return value
}
