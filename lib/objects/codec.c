// SPDX-License-Identifier: MIT
#include "objects/codec.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

void *sc_put_room(struct sc_packer *packer, size_t size)
{
	if (!packer->out_of_memory && (!packer->data || size > packer->capacity - packer->size)) {
		size_t capacity = SC_MAX(packer->size + size, packer->capacity * 2) + 256;
		unsigned char *data = realloc(packer->data, capacity);
		packer->out_of_memory = !data;
		if (data) {
			packer->data = data;
			packer->capacity = capacity;
		}
	}
	if (packer->out_of_memory)
		return NULL;
	packer->size += size;
	return packer->data + packer->size - size;
}

static void put(struct sc_packer *packer, const void *bytes, size_t size)
{
	void *room = sc_put_room(packer, size);
	if (room && size > 0)
		memcpy(room, bytes, size);
}

void sc_put32(struct sc_packer *packer, uint32_t value)
{
	value = htole32(value);
	put(packer, &value, sizeof(value));
}

void sc_put64(struct sc_packer *packer, uint64_t value)
{
	value = htole64(value);
	put(packer, &value, sizeof(value));
}

void sc_put_bytes(struct sc_packer *packer, const void *bytes, uint32_t size)
{
	sc_put32(packer, size);
	put(packer, bytes, size);
}

void sc_put_text(struct sc_packer *packer, const char *text)
{
	sc_put_bytes(packer, text, (uint32_t)strlen(text));
}

void sc_patch64(struct sc_packer *packer, size_t offset, uint64_t value)
{
	value = htole64(value);
	if (!packer->out_of_memory)
		memcpy(packer->data + offset, &value, sizeof(value));
}

const void *sc_get_room(struct sc_unpacker *unpacker, uint64_t size)
{
	unpacker->malformed |= size > unpacker->left;
	if (unpacker->malformed) {
		unpacker->left = 0;
		return NULL;
	}
	unpacker->data += size;
	unpacker->left -= size;
	return unpacker->data - size;
}

static void get(struct sc_unpacker *unpacker, void *bytes, size_t size)
{
	const void *room = sc_get_room(unpacker, size);
	if (room)
		memcpy(bytes, room, size);
}

uint32_t sc_get32(struct sc_unpacker *unpacker)
{
	uint32_t value = 0;
	get(unpacker, &value, sizeof(value));
	return le32toh(value);
}

uint64_t sc_get64(struct sc_unpacker *unpacker)
{
	uint64_t value = 0;
	get(unpacker, &value, sizeof(value));
	return le64toh(value);
}

const void *sc_get_bytes(struct sc_unpacker *unpacker, uint32_t *size)
{
	*size = sc_get32(unpacker);
	const void *bytes = sc_get_room(unpacker, *size);
	if (!bytes)
		*size = 0;
	return bytes;
}

void sc_get_text(struct sc_unpacker *unpacker, char *text, size_t size)
{
	uint32_t length = 0;
	const char *bytes = sc_get_bytes(unpacker, &length);
	text[0] = '\0';
	if (!bytes || length >= size || memchr(bytes, '\0', length)) {
		unpacker->malformed = true;
		return;
	}
	memcpy(text, bytes, length);
	text[length] = '\0';
}
