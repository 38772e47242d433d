package op

// TrackWatermark makes a restore set an operator's copy of its input's watermark.
func (h Host) TrackWatermark(watermark *int64) {
	h.Journal.AfterRestore(func() error {
		*watermark = h.Watermark()
		return nil
	})
}
