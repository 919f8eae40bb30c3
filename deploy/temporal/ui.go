package main

import (
	uiserver "github.com/temporalio/ui-server/v2/server"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	uioptions "github.com/temporalio/ui-server/v2/server/server_options"
)

// startUI serves Temporal's Web UI in the background.
func startUI(p ports) (stop func()) {
	ui := uiserver.NewServer(uioptions.WithConfigProvider(&uiconfig.Config{
		TemporalGRPCAddress: address(p.frontend),
		Host:                loopback,
		Port:                p.ui,
		EnableUI:            true,
		DefaultNamespace:    namespace,
		HideLogs:            true,
		DisableNewsFetch:    true,                                // it would call out
		CORS:                uiconfig.CORS{CookieInsecure: true}, // plain HTTP, on loopback

		// These go behind an operation's back, and leave hosts half-done.
		// Signals and Cancel let it stop at a safe point.
		WorkflowTerminateDisabled: true,
		WorkflowResetDisabled:     true,
		WorkflowPauseDisabled:     true,
		BatchActionsDisabled:      true,
		ActivityCommandsDisabled:  true,
		// Only slipway can validate an operation and store its inputs.
		StartWorkflowDisabled: true,
	}))
	go ui.Start() //nolint:errcheck // it ends the process when it cannot serve
	return ui.Stop
}
