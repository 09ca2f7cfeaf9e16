# SPDX-License-Identifier: MIT
libshmcoord_la_SOURCES += \
	lib/services/listeners/dispatcher.c \
	lib/services/listeners/dispatcher.h \
	lib/services/listeners/listener.c \
	lib/services/listeners/listener.h \
	lib/services/listeners/subjects.c
