package sql_test

import (
	"fmt"

	"github.com/freshet-sql/freshet/sql"
)

func ExampleCheck() {
	fmt.Println(sql.Check("SELECT url FROM clicks WHERE user_id = ?"))
	fmt.Println(sql.Check("SELECT url FROM clicks GROUP user_id"))
	// Output:
	// <nil>
	// line 1, column 30: unexpected "user_id"; expected BY
	// SELECT url FROM clicks GROUP user_id
	//                              ^
}
