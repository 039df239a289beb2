// What the addon and the WebAssembly module export. `backends.ts` describes each function.
// Callers check descriptors and reserve the memory: nothing here allocates or tests a bound.
#pragma once

#include <stdint.h>

#define KERNELS(X) X(measureLayer) X(prepareLayer) X(runLayer) X(quantise) X(packLevels) X(unpackLevels)

#pragma GCC visibility push(default)
extern "C" {

void measureLayer(uint8_t* descriptor, uint8_t* sizes);
void prepareLayer(uint8_t* descriptor, uint8_t* weights, uint8_t* parameters, uint32_t channels,
                  uint32_t lanes, uint8_t* plan, uint8_t* scratch);
void runLayer(uint8_t* plan, uint8_t* activations, uint8_t* scratch);

uint32_t quantise(const float* values, uint32_t planes, uint32_t length, uint8_t* tables,
                  uint8_t* levels, uint8_t* scratch);
void packLevels(uint8_t* levels, uint32_t count, uint32_t encoding, uint32_t bits, uint8_t* packed);
void unpackLevels(uint8_t* packed, uint32_t count, uint32_t encoding, uint32_t bits,
                  uint8_t* levels);
}
#pragma GCC visibility pop
