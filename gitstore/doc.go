// Package gitstore is all that specwatch knows of git, and knows nothing of specs.
// It has what its two halves share: the message and the author of a commit.
// Package history is specwatch's own repository, and package clone is the user's.
package gitstore
