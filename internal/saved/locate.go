package saved

// Locate returns the position in stored of each planned column, or -1.
func Locate(stored, planned []Column) []int { return locate(stored, planned, Column.holdsSame) }
