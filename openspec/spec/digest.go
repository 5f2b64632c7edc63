package spec

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
)

// Digest identifies exact content. It is short enough to stand in a line of approvals.md.
type Digest string

// DigestOf hashes a list of texts.
func DigestOf[T ~string](parts ...T) Digest {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write([]byte(strconv.Itoa(len(part)) + ":"))
		hash.Write([]byte(part))
	}
	return Digest(hex.EncodeToString(hash.Sum(nil)[:6]))
}
