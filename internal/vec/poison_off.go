//go:build !race && !poison

package vec

func (*Vector) poison() {}
