package main

func Example() {
	main()
	// Output:
	// {+I {alice 1}}
	// {-U {alice 1}}
	// {+U {alice 2}}
}
