package reencode

import "github.com/freshet-sql/freshet/internal/paged"

func (h *heldInserts) StateSize() int { return h.rows }

func (h *heldInserts) StateBytes() int { return h.bytes }

func (n *netUpserts) StateSize() int { return n.keys.Len() }

func (n *netUpserts) StateBytes() int {
	return n.keys.Bytes() + n.rows.Bytes() + n.kinds.Bytes() + paged.SliceBytes(n.touched)
}

func (w *weighted) StateBytes() int { return w.net.Bytes() }

func (n *normalize) StateBytes() int { return n.table.Bytes() }

func (m *materialize) StateBytes() int { return m.keys.Bytes() + m.rows.Bytes() }
