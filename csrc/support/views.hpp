// Non-owning views of arrays, and the one owning buffer that the kernels use.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <stdexcept>
#include <type_traits>

namespace pyncut {

using Index = std::ptrdiff_t;

/// A node, pixel or label number, where many of them are stored.
using Node = std::int32_t;

/// The extents of a grid: planes, rows and columns. An image has one plane.
using Shape = std::array<Index, 3>;

constexpr Index volume(const Shape& shape) { return shape[0] * shape[1] * shape[2]; }
constexpr Index ceil_div(Index value, Index step) { return (value + step - 1) / step; }
constexpr Index round_up(Index value, Index step) { return ceil_div(value, step) * step; }

inline void require(bool condition, const char* message) {
    if (!condition) throw std::invalid_argument(message);
}

/// A contiguous row-major matrix. `view[row]` points at a row.
template <class T>
struct MatrixView {
    T* data = nullptr;
    Index n_rows = 0;
    Index n_cols = 0;

    T* operator[](Index row) const { return data + row * n_cols; }
    Index size() const { return n_rows * n_cols; }
    std::span<T> flat() const { return {data, static_cast<std::size_t>(size())}; }
    MatrixView rows(Index begin, Index end) const { return {(*this)[begin], end - begin, n_cols}; }

    operator MatrixView<const T>() const
        requires(!std::is_const_v<T>)
    {
        return {data, n_rows, n_cols};
    }
};

/// A contiguous grid with the channels of a pixel side by side.
template <class T>
struct GridView {
    T* data = nullptr;
    Shape shape{};
    Index n_channels = 1;

    Index n_pixels() const { return volume(shape); }
    Index n_lines() const { return shape[0] * shape[1]; }
    T* line(Index line) const { return data + line * shape[2] * n_channels; }
    T* at(Index plane, Index row, Index col) const {
        return line(plane * shape[1] + row) + col * n_channels;
    }

    operator GridView<const T>() const
        requires(!std::is_const_v<T>)
    {
        return {data, shape, n_channels};
    }
};

/// Cache-line aligned memory to be given to `std::free`; large blocks ask for huge pages.
void* allocate(std::size_t n_bytes);

/// An owning matrix. It starts uninitialized, so that the threads which fill it take its faults.
template <class T>
class Matrix : public MatrixView<T> {
  public:
    Matrix() = default;
    Matrix(Index rows, Index cols)
        : MatrixView<T>{static_cast<T*>(allocate(sizeof(T) * rows * cols)), rows, cols},
          owner_(this->data) {}
    Matrix(Index rows, Index cols, T value) : Matrix(rows, cols) {
        std::fill_n(this->data, this->size(), value);
    }

  private:
    struct Free {
        void operator()(T* data) const { std::free(data); }
    };
    std::unique_ptr<T, Free> owner_;
};

}  // namespace pyncut
