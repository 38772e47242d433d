package s3_test

import (
	"fmt"
	"log"

	"github.com/freshet-sql/freshet/storage/s3"
)

// The result is for freshet.WithCheckpoints. No request is made until the engine starts.
func ExampleNew() {
	place, err := s3.New(s3.Config{Bucket: "backups", Prefix: "billing", Region: "eu-north-1", AccessKeyID: "id", SecretAccessKey: "secret"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(place)
	// Output: s3://backups/billing
}
