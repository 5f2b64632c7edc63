package main

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"
)

const notificationsName, notificationsPath = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"

// desktop stands in for the program that shows notifications.
type desktop struct{ titles chan string }

//nolint:unparam // D-Bus wants the error
func (d desktop) Notify(_ string, _ uint32, _, title, _ string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	d.titles <- title
	return 7, nil
}

func TestANotificationOpensItsChange(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	busAddress := "unix:abstract=" + w.path("bus")[len(os.TempDir()):]
	bus := w.command(tool(t, "dbus-daemon"), "--session", "--nofork", "--address", busAddress)
	w.must(bus.Start())
	defer w.kill(bus)
	var conn *dbus.Conn
	w.await("the bus", func() bool {
		conn, _ = dbus.Connect(busAddress) // it is tried until it answers
		return conn != nil
	})
	defer conn.Close()
	shown := desktop{make(chan string, 10)}
	w.must(conn.Export(shown, notificationsPath, notificationsName))
	_, err := conn.RequestName(notificationsName, 0)
	w.must(err)

	w.put("../bin/xdg-open", "#!/bin/sh\necho \"$1\" >\"$HOME/opened\"\n")
	w.must(os.Chmod(w.path("../bin/xdg-open"), 0o755))
	w.env = append(w.env, "DBUS_SESSION_BUS_ADDRESS="+busAddress, "PATH="+w.path("../bin")+":"+os.Getenv("PATH"))
	w.run("specwatch", "add", w.root)
	w.start("run")
	w.awaitText("../log", "watching")
	w.change("week", nil)
	w.await("a notification", func() bool { return len(shown.titles) > 0 })
	w.await("a browser", func() bool {
		w.must(conn.Emit(notificationsPath, notificationsName+".ActionInvoked", uint32(7), "default"))
		return strings.HasSuffix(w.read("../home/opened"), "\n")
	})

	ticket := strings.TrimSpace(w.read("../home/opened"))
	if _, body := w.fetch(http.MethodGet, ticket, nil); <-shown.titles != "shop: week" || !strings.Contains(body, `data-change="week"`) {
		t.Error(body)
	}
	if w.answers(ticket) || strings.Contains(w.read("../log"), "http://") {
		t.Error("the ticket works twice, or the log has the address")
	}
}
