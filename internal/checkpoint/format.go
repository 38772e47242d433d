package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/storage"
)

// formatVersion is that of docs/checkpoint-format.md.
const formatVersion = 1

const (
	headerFormat  = "freshet checkpoint %d\n"
	trailerFormat = "%08x\n"
	trailerLength = 9
)

// Header tells one checkpoint from another.
type Header struct {
	// Store is the [Store.ID] of its storage.
	Store string `json:"store"`
	// Number rises with each checkpoint of a storage. Checkpoint 0 is the empty one that a storage starts with.
	Number    int64     `json:"number"`
	Time      time.Time `json:"time"`
	Savepoint bool      `json:"savepoint,omitempty"`
}

// checkpoint is a manifest file and what it says.
type checkpoint struct {
	name string
	Header
	contents
}

func newCheckpoint(store string, number int64, c contents) *checkpoint {
	return &checkpoint{newName(manifestFile, number), Header{Store: store, Number: number, Time: time.Now().UTC()}, c}
}

type manifestJSON struct {
	Header
	Counter  int64       `json:"counter"`
	Imported string      `json:"imported,omitempty"`
	Files    []*file     `json:"files,omitempty"`
	Owners   []ownerJSON `json:"owners,omitempty"`
}

type ownerJSON struct {
	Owner
	Pieces map[string][]pieceJSON `json:"pieces,omitempty"`
}

type pieceJSON struct {
	File    int   `json:"file"`
	Offset  int64 `json:"offset"`
	Size    int64 `json:"size"`
	Entries int64 `json:"entries"`
	Compact bool  `json:"compact,omitempty"`
}

// write stores the manifest, which completes the checkpoint.
func (c *checkpoint) write(ctx context.Context, to storage.Storage) error {
	m := manifestJSON{Header: c.Header, Counter: c.counter, Imported: c.imported}
	m.Files = slices.SortedFunc(maps.Keys(c.files()), func(a, b *file) int { return cmp.Compare(a.Name, b.Name) })
	numbers := make(map[*file]int, len(m.Files))
	for i, f := range m.Files {
		numbers[f] = i
	}
	for _, name := range c.names() {
		owner := ownerJSON{c.owners[name].mapText(escape), map[string][]pieceJSON{}}
		for _, operator := range owner.Operators {
			id := operator.Shape.ID
			for _, p := range c.pieces[operatorKey{name, id}] {
				owner.Pieces[id] = append(owner.Pieces[id], pieceJSON{numbers[p.file], p.offset, p.size, p.entries, p.compact})
			}
		}
		m.Owners = append(m.Owners, owner)
	}
	text := bytes.NewBuffer(fmt.Appendf(nil, headerFormat, formatVersion))
	encoder := json.NewEncoder(text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(m); err != nil {
		return err
	}
	return to.Write(ctx, c.name, func(w io.Writer) error {
		_, err := w.Write(fmt.Appendf(text.Bytes(), trailerFormat, checksum(0, text.Bytes())))
		return err
	})
}

func readCheckpoint(ctx context.Context, from storage.Storage, name string) (*checkpoint, error) {
	var text []byte
	err := readFile(ctx, from, name, 0, -1, func(r io.Reader) (err error) {
		text, err = io.ReadAll(r)
		return err
	})
	if err != nil {
		return nil, err
	}
	// The checksum comes first in every version, so that damage is never taken for a later format.
	end := max(len(text)-trailerLength, 0)
	if string(text[end:]) != fmt.Sprintf(trailerFormat, checksum(0, text[:end])) {
		return nil, damaged(name, "fails its checksum")
	}
	header, body, _ := bytes.Cut(text[:end], []byte("\n"))
	var version int
	if _, err := fmt.Sscanf(string(header)+"\n", headerFormat, &version); err != nil {
		return nil, damaged(name, "is not a manifest")
	}
	if version != formatVersion {
		return nil, diag.Errorf(diag.ErrIncompatible, "file %s has format version %d, and this release reads only version %d", name, version, formatVersion)
	}
	var m manifestJSON
	if err := json.Unmarshal(body, &m); err != nil {
		return nil, damaged(name, "is malformed: %v", err)
	}
	return m.checkpoint(name)
}

func (m *manifestJSON) checkpoint(name string) (*checkpoint, error) {
	if _, number := parseName(name); number != m.Number {
		return nil, damaged(name, "holds checkpoint %d", m.Number)
	}
	c := &checkpoint{name, m.Header, newContents()}
	c.counter, c.imported = m.Counter, m.Imported
	for _, stored := range m.Owners {
		owner := stored.mapText(unescape)
		c.owners[owner.Name] = owner
		for id, pieces := range stored.Pieces {
			key := operatorKey{owner.Name, id}
			for _, p := range pieces {
				if !owner.lists(id) || !p.within(m.Files) {
					return nil, damaged(name, "lists a piece of operator %s that cannot be", diag.Quote(id))
				}
				c.pieces[key] = append(c.pieces[key], &piece{file: m.Files[p.File], offset: p.Offset, size: p.Size, entries: p.Entries, compact: p.Compact})
			}
		}
	}
	return c, nil
}

func (p pieceJSON) within(files []*file) bool {
	if p.File < 0 || p.File >= len(files) || files[p.File] == nil {
		return false
	}
	f := files[p.File]
	kind, _ := parseName(f.Name)
	return kind == dataFile && 0 < p.Entries && p.Entries < p.Size && p.Size <= f.Size && 0 <= p.Offset && p.Offset <= f.Size-p.Size
}

// JSON cannot hold text that is not UTF-8, such as a binary position.
const escapePrefix = "base64:"

func escape(text string) string {
	if utf8.ValidString(text) && !strings.HasPrefix(text, escapePrefix) {
		return text
	}
	return escapePrefix + base64.StdEncoding.EncodeToString([]byte(text))
}

func unescape(text string) string {
	if encoded, escaped := strings.CutPrefix(text, escapePrefix); escaped {
		if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			return string(decoded)
		}
	}
	return text
}
