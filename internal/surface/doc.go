// Package surface tests the module's shape: which way its imports point, and what its public packages offer.
package surface
