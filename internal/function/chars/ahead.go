package chars

// ReadAhead is for a loop over texts to call at each index. It starts loading those that come next into
// the cache, since a loop that branches on what it reads would wait for them one after another.
func ReadAhead(texts []string, i int) {
	if i%stride == 0 && i+2*stride < len(texts) {
		prefetch(texts[i+2*stride : min(i+3*stride, len(texts))])
	}
}

const stride = 8
