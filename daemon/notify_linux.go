package daemon

import (
	"io"
	"log"
	"sync"

	"github.com/esiqveland/notify"
	"github.com/godbus/dbus/v5"
)

// clickable sends notifications over D-Bus, which tells of a click on one.
var clickable struct {
	sync.Mutex
	bus      *dbus.Conn
	notifier notify.Notifier
	// onClick has what to do for each notification that is still shown.
	onClick map[uint32]func()
}

func notifyWithClick(title, body string, onClick func()) error {
	clickable.Lock()
	defer clickable.Unlock()
	if clickable.bus == nil || !clickable.bus.Connected() {
		if err := connectToDesktop(); err != nil {
			return err
		}
	}
	id, err := clickable.notifier.SendNotification(notify.Notification{
		AppName: appName, Summary: title, Body: body,
		Actions: []notify.Action{notify.NewDefaultAction("Open")}, ExpireTimeout: notify.ExpireTimeoutSetByNotificationServer,
	})
	if err == nil {
		clickable.onClick[id] = onClick
	}
	return err
}

func connectToDesktop() error {
	bus, err := dbus.SessionBus()
	if err != nil {
		return err
	}
	clicked := func(signal *notify.ActionInvokedSignal) {
		if onClick := takeOnClick(signal.ID); onClick != nil {
			go onClick()
		}
	}
	closed := func(signal *notify.NotificationClosedSignal) { takeOnClick(signal.ID) }
	notifier, err := notify.New(bus, notify.WithOnAction(clicked), notify.WithOnClosed(closed), notify.WithLogger(log.New(io.Discard, "", 0)))
	if err == nil {
		clickable.bus, clickable.notifier, clickable.onClick = bus, notifier, map[uint32]func(){}
	}
	return err
}

func takeOnClick(id uint32) func() {
	clickable.Lock()
	defer clickable.Unlock()
	defer delete(clickable.onClick, id)
	return clickable.onClick[id]
}
