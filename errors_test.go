package freshet_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/freshet-sql/freshet"
)

// go doc cannot see through the alias, so whatever is added to the internal type would be promised unseen.
func TestSQLErrorShowsJustWhatItsCommentLists(t *testing.T) {
	var members []string
	for field := range reflect.TypeFor[freshet.SQLError]().Fields() {
		if field.IsExported() {
			members = append(members, field.Name+" "+field.Type.String())
		}
	}
	for method := range reflect.TypeFor[*freshet.SQLError]().Methods() {
		members = append(members, method.Name)
	}
	assert.Equal(t, []string{"Line int", "Column int", "Source string", "Err error", "Error", "Unwrap"}, members)
}
