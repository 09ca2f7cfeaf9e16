# SPDX-License-Identifier: MIT
shmcoord_SOURCES += tools/completion/complete.c tools/completion/complete.h

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = tools/completion/shmcoord.bash
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = tools/completion/_shmcoord
