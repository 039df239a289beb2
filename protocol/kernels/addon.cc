// The Node.js binding. It is built without AVX2, so that it can say when the processor lacks it.
#include <fcntl.h>
#include <napi.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <type_traits>
#include <utility>

#include "kernels.h"

namespace {

template <class T>
T* dataOf(const Napi::Value& array) {
  void* data = nullptr;
  napi_get_typedarray_info(array.Env(), array, nullptr, nullptr, &data, nullptr, nullptr);
  return static_cast<T*>(data);
}

// A byte pointer is an offset into the workspace, as it is in WebAssembly.
template <class T>
T argument(const Napi::Value& value, uint8_t* workspace) {
  if constexpr (std::is_same_v<T, const float*>) {
    return dataOf<float>(value);
  } else if constexpr (std::is_pointer_v<T>) {
    return workspace + value.As<Napi::Number>().Uint32Value();
  } else {
    return value.As<Napi::Number>().Uint32Value();
  }
}

template <class Result, class... Arguments>
Napi::Value invoke(Result (*kernel)(Arguments...), const Napi::CallbackInfo& info) {
  uint8_t* workspace = dataOf<uint8_t>(info[0]);
  const auto run = [&]<size_t... I>(std::index_sequence<I...>) {
    return kernel(argument<Arguments>(info[I + 1], workspace)...);
  };
  if constexpr (std::is_void_v<Result>) {
    run(std::index_sequence_for<Arguments...>{});
    return {};
  } else {
    return Napi::Number::New(info.Env(), run(std::index_sequence_for<Arguments...>{}));
  }
}

template <auto Kernel>
Napi::Value call(const Napi::CallbackInfo& info) {
  return invoke(Kernel, info);
}

// How many bytes of an array lie before the first cache line that starts in it.
Napi::Value bytesToAlign(const Napi::CallbackInfo& info) {
  return Napi::Number::New(info.Env(), -reinterpret_cast<uintptr_t>(dataOf<uint8_t>(info[0])) % 64);
}

// Opens both ends of a raw pseudo-terminal.
Napi::Value openPty(const Napi::CallbackInfo& info) {
  const int master = posix_openpt(O_RDWR | O_NOCTTY);
  const char* path = master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0 ? ptsname(master) : nullptr;
  const int slave = path ? open(path, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
  termios settings;
  if (slave < 0 || tcgetattr(slave, &settings) != 0) {
    Napi::Error::New(info.Env(), std::strerror(errno)).ThrowAsJavaScriptException();
    close(slave);
    close(master);
    return {};
  }
  cfmakeraw(&settings);
  tcsetattr(slave, TCSANOW, &settings);
  fcntl(master, F_SETFD, FD_CLOEXEC);
  Napi::Object pty = Napi::Object::New(info.Env());
  pty.Set("master", master);
  pty.Set("slave", slave);
  pty.Set("path", path);
  return pty;
}

Napi::Object init(Napi::Env env, Napi::Object exports) {
#if defined(__x86_64__)
  exports.Set("supported", __builtin_cpu_supports("avx2") != 0);
#else
  exports.Set("supported", true);
#endif
  Napi::Object kernels = Napi::Object::New(env);
#define EXPORT(name) kernels.Set(#name, Napi::Function::New<call<name>>(env));
  KERNELS(EXPORT)
  exports.Set("kernels", kernels);
  exports.Set("bytesToAlign", Napi::Function::New<bytesToAlign>(env));
  exports.Set("openPty", Napi::Function::New<openPty>(env));
  return exports;
}

}  // namespace

NODE_API_MODULE(kernels, init)
