package logging

import (
	"go.temporal.io/sdk/log"
	"go.uber.org/zap"
)

// SDK adapts a zap logger to the Temporal SDK.
func SDK(l *zap.Logger) log.Logger { return sdkLogger{l.Sugar()} }

type sdkLogger struct{ zap *zap.SugaredLogger }

var _ log.WithLogger = sdkLogger{}

func (l sdkLogger) Debug(msg string, keyvals ...any) { l.zap.Debugw(msg, keyvals...) }
func (l sdkLogger) Info(msg string, keyvals ...any)  { l.zap.Infow(msg, keyvals...) }
func (l sdkLogger) Warn(msg string, keyvals ...any)  { l.zap.Warnw(msg, keyvals...) }
func (l sdkLogger) Error(msg string, keyvals ...any) { l.zap.Errorw(msg, keyvals...) }
func (l sdkLogger) With(keyvals ...any) log.Logger   { return sdkLogger{l.zap.With(keyvals...)} }
