// Command bare is the program hosting without the library.
package main

import "fmt"

func main() { fmt.Println(2) }
