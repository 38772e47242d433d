package settings

import (
	"maps"
	"slices"
)

// Keys lists the settings that have a meaning here.
func Keys() []string { return slices.Sorted(maps.Keys(new(Settings).setters())) }
