// Package history is a bare repository that specwatch owns. It is read and written
// in process with go-git's codecs, and its write order follows from one rule:
// the branch never names an object that a power cut could take away. It packs
// itself as it grows, and removes a copy of an object only once another is synced.
package history
