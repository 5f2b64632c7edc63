package clone

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"strings"

	"specwatch/gitstore"
	"specwatch/gitstore/gitcmd"
)

// Whoami is who the user's git would name as the author in that folder. With no
// git or no name set, the name is the system's; the email may be empty.
func Whoami(ctx context.Context, root string) gitstore.Identity {
	// Unlike git var, this gives half an identity too, and never asks DNS for the rest.
	out, _ := gitcmd.New(ctx, root, "config", "--null", "--get-regexp", `^(user|author)\.(name|email)$`).Output()
	set := map[string]string{}
	for _, record := range gitcmd.Records(out) {
		key, value, _ := strings.Cut(record, "\n")
		set[key] = value
	}
	id := gitstore.Identity{
		Name:  cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), set["author.name"], set["user.name"]),
		Email: cmp.Or(os.Getenv("GIT_AUTHOR_EMAIL"), set["author.email"], set["user.email"], os.Getenv("EMAIL")),
	}
	if id.Name == "" {
		id.Name = systemName()
	}
	return id
}

func systemName() string {
	if u, err := user.Current(); err == nil && u.Username != "" {
		return u.Username
	}
	return cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"), gitstore.UnknownName)
}
