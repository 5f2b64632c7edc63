package service

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"
)

var advapi = windows.NewLazySystemDLL("advapi32.dll")

// allowLogOn gives an account the right "Log on as a service". The service manager does not, and then cannot start it.
func allowLogOn(account string) error {
	const mayCreateAccount, mayLookUpNames = 0x10, 0x800
	id, _, _, err := windows.LookupSID("", account)
	if err != nil {
		return err
	}
	right, err := windows.NewNTUnicodeString("SeServiceLogonRight")
	if err != nil {
		return err
	}
	var attributes windows.OBJECT_ATTRIBUTES
	var policy windows.Handle
	status, _, _ := advapi.NewProc("LsaOpenPolicy").Call(0, uintptr(unsafe.Pointer(&attributes)), mayCreateAccount|mayLookUpNames, uintptr(unsafe.Pointer(&policy)))
	if status == 0 {
		status, _, _ = advapi.NewProc("LsaAddAccountRights").Call(uintptr(policy), uintptr(unsafe.Pointer(id)), uintptr(unsafe.Pointer(right)), 1)
		_, _, _ = advapi.NewProc("LsaClose").Call(uintptr(policy)) // the handle ends with the process too
	}
	if status != 0 {
		return fmt.Errorf("cannot let %s log on as a service: %w", account, windows.NTStatus(status))
	}
	return nil
}
