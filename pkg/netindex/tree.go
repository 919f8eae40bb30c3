package netindex

import (
	"iter"
	"net/netip"
	"slices"
)

// tree is a multiset of prefixes, kept as a binary trie in which each node knows the largest free block
// beneath it. Finding a block is one walk down, however many are taken and however large the space is.
//
// A page holds the eight levels below a prefix whose length is a multiple of eight, in heap order.
// The root, /0, has no node.
type tree struct {
	draft *draft
	name  string
}

// node takes half a word: 24 bits of count above 8 bits of depth.
type node struct {
	// count is how often this very prefix is in the set.
	count int
	// depth is how many levels down the largest free block is: 0 if all of the prefix is free.
	depth int
}

// full is the depth of a node with nothing free. It is more than any address has bits.
const full = 255

func (t tree) locate(p netip.Prefix) (pg *page, word, shift int) {
	octet := (p.Bits() - 1) / 8
	level := p.Bits() - octet*8
	slot := 1<<level | int(p.Addr().AsSlice()[octet]>>(8-level))
	return t.draft.page(pageID{t.name, widen(p, octet*8)}), slot / 2, slot % 2 * 32
}

func (t tree) node(p netip.Prefix) node {
	pg, word, shift := t.locate(p)
	packed := uint32(pg.word(word) >> shift)
	return node{count: int(packed >> 8), depth: int(packed & 0xff)}
}

func (t tree) setNode(p netip.Prefix, n node) {
	pg, word, shift := t.locate(p)
	pg.setWord(word, pg.word(word)&^(0xffffffff<<shift)|uint64(n.count<<8|n.depth)<<shift)
}

// add changes how often p is in the set, and corrects the depths above it.
func (t tree) add(p netip.Prefix, delta int) {
	for ; p.Bits() > 0; p, delta = widen(p, p.Bits()-1), 0 {
		was := t.node(p)
		now := node{count: was.count + delta, depth: full}
		if now.count == 0 {
			now.depth = t.depthBelow(p)
		}
		if now == was {
			return
		}
		t.setNode(p, now)
	}
}

func (t tree) depthBelow(p netip.Prefix) int {
	if p.IsSingleIP() {
		return 0
	}
	low, high := halves(p)
	a, b := t.node(low).depth, t.node(high).depth
	if a == 0 && b == 0 {
		return 0
	}
	return min(a+1, b+1, full)
}

// covering returns a member that contains all of p.
func (t tree) covering(p netip.Prefix) (netip.Prefix, bool) {
	for bits := 1; bits <= p.Bits(); bits++ {
		above := widen(p, bits)
		if n := t.node(above); n.count > 0 || n.depth == 0 {
			return above, n.count > 0
		}
	}
	return p, false
}

// overlapping returns a member that shares an address with p.
func (t tree) overlapping(p netip.Prefix) (netip.Prefix, bool) {
	if above, ok := t.covering(p); ok || t.node(p).depth == 0 {
		return above, ok
	}
	for t.node(p).count == 0 && !p.IsSingleIP() {
		low, high := halves(p)
		if p = low; t.node(low).depth == 0 {
			p = high
		}
	}
	return p, true
}

func (t tree) overlaps(p netip.Prefix) bool {
	_, ok := t.overlapping(p)
	return ok
}

// freeBlocks yields, lowest first, the prefixes of the given length inside within that overlap neither
// avoid nor a member of any of the trees.
func freeBlocks(within netip.Prefix, bits int, avoid []netip.Prefix, trees ...tree) iter.Seq[netip.Prefix] {
	return func(yield func(netip.Prefix) bool) {
		for _, t := range trees {
			if _, covered := t.covering(within); covered {
				return
			}
		}
		var walk func(netip.Prefix) bool
		walk = func(p netip.Prefix) bool {
			levels := bits - p.Bits()
			if slices.ContainsFunc(trees, func(t tree) bool { return t.node(p).depth > levels }) ||
				slices.ContainsFunc(avoid, func(a netip.Prefix) bool { return contains(a, p) || levels == 0 && a.Overlaps(p) }) {
				return true
			}
			if levels == 0 {
				return yield(p)
			}
			low, high := halves(p)
			return walk(low) && walk(high)
		}
		walk(within)
	}
}

func halves(p netip.Prefix) (low, high netip.Prefix) {
	octets := p.Addr().AsSlice()
	octets[p.Bits()/8] |= 0x80 >> (p.Bits() % 8)
	middle, _ := netip.AddrFromSlice(octets)
	return netip.PrefixFrom(p.Addr(), p.Bits()+1), netip.PrefixFrom(middle, p.Bits()+1)
}

func widen(p netip.Prefix, bits int) netip.Prefix { return netip.PrefixFrom(p.Addr(), bits).Masked() }

func single(a netip.Addr) netip.Prefix { return netip.PrefixFrom(a, a.BitLen()) }

func contains(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}
