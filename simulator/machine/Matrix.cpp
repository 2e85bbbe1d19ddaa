#include "simulator/machine/Matrix.h"

#include "simulator/machine/Simd.h"

namespace sluice::sim {
namespace {

/// Calls `body` with a zero of the C++ integer type that is `type`, or is as wide.
template <typename Body>
void withIntegerType(ElementType type, Body body) {
  switch (bytesOf(type)) {
  case 1:
    return isUnsigned(type) ? body(uint8_t()) : body(int8_t());
  case 2:
    return isUnsigned(type) ? body(uint16_t()) : body(int16_t());
  case 4:
    return isUnsigned(type) ? body(uint32_t()) : body(int32_t());
  default:
    return body(int64_t());
  }
}

template <typename T>
void grow(std::vector<T> &values, int64_t size) {
  if (std::ssize(values) < size)
    values.resize(size);
}

} // namespace

void Matrix::reset(int64_t newRows, int64_t newCols, bool floats) {
  rows = newRows;
  cols = newCols;
  holdsFloats = floats;
  withType([&]<typename T>(T) { grow(std::get<std::vector<T>>(store), size()); });
}

void Matrix::setScalar(const Operand &scalar) {
  const auto *real = std::get_if<double>(&scalar);
  reset(1, 1, real != nullptr);
  if (real)
    at<float>(0, 0) = static_cast<float>(*real);
  else
    at<int64_t>(0, 0) = std::get<int64_t>(scalar);
}

void Matrix::broadcast(int64_t newRows, int64_t newCols) {
  int64_t oldRows = rows, oldCols = cols;
  if (oldRows == newRows && oldCols == newCols)
    return;
  reset(newRows, newCols, holdsFloats);
  withType([&]<typename T>(T) {
    T *data = values<T>().data();
    // Backwards, since each row moves to a later place.
    for (int64_t row = oldRows - 1; row >= 0 && oldCols != cols; --row) {
      if (oldCols == 1)
        std::fill_n(data + row * cols, cols, T(data[row]));
      else
        for (int64_t col = cols - 1; col >= 0; --col)
          data[row * cols + col] = data[row * oldCols + col % oldCols];
    }
    for (int64_t row = oldRows; row < rows; ++row)
      std::copy_n(data + row % oldRows * cols, cols, data + row * cols);
  });
}

void Matrix::decode(ElementType type, const void *dense, int64_t newRows, int64_t newCols) {
  reset(newRows, newCols, isFloat(type));
  if (type == ElementType::F32)
    std::copy_n(static_cast<const float *>(dense), size(), values<float>().begin());
  else if (holdsFloats)
    widenToFloats(type, dense, values<float>().data(), size());
  else
    withIntegerType(
        type, [&]<typename T>(T) { std::copy_n(static_cast<const T *>(dense), size(), values<int64_t>().begin()); });
}

void Matrix::encode(ElementType type, void *dense) {
  if (type == ElementType::F32)
    std::ranges::copy(values<float>(), static_cast<float *>(dense));
  else if (holdsFloats)
    narrowFloats(type, values<float>().data(), dense, size());
  else
    withIntegerType(type, [&]<typename T>(T) { std::ranges::copy(values<int64_t>(), static_cast<T *>(dense)); });
}

std::byte *Matrix::rawBytes(const Region &region) {
  grow(raw, region.size() * bytesOf(region.type));
  return raw.data();
}

void Matrix::read(const Region &region) {
  const std::byte *base = region.storage->data(region.end());
  if (region.type == ElementType::F32) {
    reset(region.rows(), region.cols(), true);
    return region.gather(base, values<float>().data());
  }
  region.gather(base, rawBytes(region));
  decode(region.type, raw.data(), region.rows(), region.cols());
}

void Matrix::write(const Region &region) {
  std::byte *base = region.storage->data(region.end());
  if (region.type == ElementType::F32)
    return region.scatter(values<float>().data(), base);
  encode(region.type, rawBytes(region));
  region.scatter(raw.data(), base);
}

void Matrix::readMarks(const Region &region, Mark unwritten) {
  region.gather(region.storage->marks(region.end()), rawBytes(region));
  reset(region.rows(), region.cols(), false);
  withIntegerType(region.type, [&]<typename T>(T) {
    const std::byte *next = raw.data();
    for (int64_t &value : values<int64_t>()) {
      Mark worst = defined;
      for (size_t byte = 0; byte < sizeof(T); ++byte, ++next)
        worst = std::max(worst, Mark(*next) == neverWritten ? unwritten : Mark(*next));
      value = worst;
    }
  });
}

void Matrix::writeMarks(const Region &region) {
  withIntegerType(region.type, [&]<typename T>(T) {
    std::byte *next = rawBytes(region);
    for (int64_t value : values<int64_t>())
      next = std::fill_n(next, sizeof(T), std::byte(std::max<int64_t>(value, defined)));
  });
  region.scatter(raw.data(), region.storage->changeMarks(region.ranges));
}

} // namespace sluice::sim
