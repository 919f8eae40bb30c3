package netindex

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"net/netip"
	"slices"
)

// pageID names a page. The keys and the layout of pages are a stored format.
type pageID struct {
	name string
	// below is set for the pages of a tree.
	below netip.Prefix
}

// page is an endless array of little-endian 64-bit words, of which the zeros at the end are not stored.
// So a page that says nothing does not exist, and releasing every lease leaves no page behind.
type page struct {
	key          string
	stored, data []byte
	// copied is set once data no longer shares its memory with stored.
	copied bool
}

const wordSize = 8

func (d *draft) page(id pageID) *page {
	p, ok := d.pages[id]
	if !ok {
		p = &page{key: id.name}
		if id.below.IsValid() {
			p.key += " " + id.below.String()
		}
		p.stored = read(d, d.index.Page, p.key)
		p.data = p.stored
		d.pages[id] = p
		d.opened = append(d.opened, p)
	}
	return p
}

func (d *draft) changedPages() (pages []Page) {
	for _, p := range d.opened {
		if !bytes.Equal(p.data, p.stored) {
			pages = append(pages, Page{Key: p.key, Data: p.data})
		}
	}
	return pages
}

func (p *page) empty() bool { return len(p.data) == 0 }

func (p *page) word(i int) uint64 {
	if (i+1)*wordSize > len(p.data) {
		return 0
	}
	return binary.LittleEndian.Uint64(p.data[i*wordSize:])
}

func (p *page) setWord(i int, word uint64) {
	if !p.copied {
		p.data, p.copied = slices.Clone(p.data), true
	}
	if short := (i+1)*wordSize - len(p.data); short > 0 {
		p.data = append(p.data, make([]byte, short)...)
	}
	binary.LittleEndian.PutUint64(p.data[i*wordSize:], word)
	for len(p.data) >= wordSize && p.word(len(p.data)/wordSize-1) == 0 {
		p.data = p.data[:len(p.data)-wordSize]
	}
}

// bitmap is a page with a bit for each number that is taken.
type bitmap struct{ *page }

func (d *draft) bitmap(name string) bitmap { return bitmap{d.page(pageID{name: name})} }

func (b bitmap) has(n int) bool { return b.word(n/64)&(1<<(n%64)) != 0 }

func (b bitmap) set(n int, taken bool) {
	word := b.word(n/64) &^ (1 << (n % 64))
	if taken {
		word |= 1 << (n % 64)
	}
	b.setWord(n/64, word)
}

// next returns the lowest number from n on that is not taken.
func (b bitmap) next(n int) int {
	i := n / 64
	word := b.word(i) | (1<<(n%64) - 1)
	for ^word == 0 {
		i++
		word = b.word(i)
	}
	return i*64 + bits.TrailingZeros64(^word)
}

// lowest returns the lowest number in span that is neither taken nor in one of the sets.
func (b bitmap) lowest(span PortRange, sets ...PortSet) (int, bool) {
	for n := b.next(span.First); n <= span.Last; {
		past := n
		for _, set := range sets {
			past = set.skip(past)
		}
		if past == n {
			return n, true
		}
		n = b.next(past)
	}
	return 0, false
}

// meter is a page with one sum.
type meter struct{ *page }

func (d *draft) meter(lease Lease) meter { return meter{d.page(pageID{name: lease.Place()})} }

func (m meter) sum() int  { return int(m.word(0)) }
func (m meter) add(n int) { m.setWord(0, uint64(m.sum()+n)) }
