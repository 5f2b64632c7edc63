package watcher

// Limit is how much the system lets a user watch. It is the zero value where it sets none.
type Limit struct {
	Most int
	// CountsFiles is set where each file takes one of those, and not only each folder.
	CountsFiles bool
	// Setting is the one to raise with sysctl.
	Setting string
}
