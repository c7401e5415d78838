#include <arrow/array.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/cast.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <cmath>

#include "inlier/core/error.hpp"
#include "limits.hpp"
#include "source.hpp"
#include "text_columns.hpp"

namespace inlier::data {
namespace {

using ArrayPointer = std::shared_ptr<arrow::Array>;

// Where a column lies: a field, the members to descend through, and an element of a list.
struct Leaf {
  std::vector<int> path;
  int element = 0;
};

// A Parquet or IPC file, whose faults become InputErrors.
class ArrowFile {
 public:
  explicit ArrowFile(std::string name) : name_(std::move(name)) {
    const auto input = get(arrow::io::ReadableFile::Open(name_));
    if (get(input->ReadAt(0, 4))->ToString() == "PAR1") {
      parquet_ = get(parquet::arrow::OpenFile(input, arrow::default_memory_pool()));
      check(parquet_->GetSchema(&schema_));
      rows_ = parquet_->parquet_reader()->metadata()->num_rows();
    } else {
      auto options = arrow::ipc::IpcReadOptions::Defaults();
      options.use_threads = false;
      ipc_ = get(arrow::ipc::RecordBatchFileReader::Open(input, options));
      schema_ = ipc_->schema();
      rows_ = get(ipc_->CountRows());
    }
  }

  [[nodiscard]] const arrow::Schema& schema() const { return *schema_; }
  [[nodiscard]] std::int64_t rows() const { return rows_; }

  // The values at `path`, in chunks.
  arrow::ArrayVector read(const std::vector<int>& path) {
    std::shared_ptr<arrow::ChunkedArray> field;
    if (parquet_) {
      check(parquet_->ReadColumn(path.front(), &field));
    } else {
      if (!table_) table_ = get(ipc_->ToTable());
      field = table_->column(path.front());
    }
    check(field->ValidateFull());
    if (field->length() != rows_) check(arrow::Status::Invalid("columns differ in length"));
    arrow::ArrayVector chunks = field->chunks();
    for (ArrayPointer& chunk : chunks) {
      for (const int member : std::span(path).subspan(1)) {
        chunk = get(static_cast<const arrow::StructArray&>(*chunk).GetFlattenedField(member));
      }
    }
    return chunks;
  }

  [[nodiscard]] ArrayPointer cast(const arrow::Array& array,
                                  const std::shared_ptr<arrow::DataType>& type) const {
    return get(arrow::compute::Cast(array, type, arrow::compute::CastOptions::Unsafe()));
  }

 private:
  void check(const arrow::Status& status) const {
    if (status.ok()) return;
    throw InputError("{}: cannot read it: {:.200}. Export it again.", name_,
                     status.message().substr(0, status.message().find('\n')));
  }
  template <class T>
  [[nodiscard]] T get(arrow::Result<T> result) const {
    check(result.status());
    return std::move(result).ValueUnsafe();
  }

  std::string name_;
  std::unique_ptr<parquet::arrow::FileReader> parquet_;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> ipc_;
  std::shared_ptr<arrow::Table> table_;
  std::shared_ptr<arrow::Schema> schema_;
  std::int64_t rows_ = 0;
};

void list_leaves(const arrow::FieldVector& fields, const std::string& prefix,
                 const std::vector<int>& parent, Source& source, std::vector<Leaf>& leaves) {
  for (int i = 0; i < std::ssize(fields); ++i) {
    const arrow::DataType& type = *fields[i]->type();
    const std::string name = prefix + fields[i]->name();
    std::vector<int> path = parent;
    path.push_back(i);
    if (type.id() == arrow::Type::STRUCT) {
      list_leaves(type.fields(), name + "_", path, source, leaves);
      continue;
    }
    const bool list = type.id() == arrow::Type::FIXED_SIZE_LIST;
    const int width = list ? static_cast<const arrow::FixedSizeListType&>(type).list_size() : 1;
    require_within(source.file, std::ssize(leaves) + width, "columns", kMostColumns);
    for (int element = 0; element < width; ++element) {
      source.header.push_back(list ? fmt::format("{}_{}", name, element) : name);
      leaves.push_back({path, element});
    }
  }
}

// Seconds in one tick of a timestamp or a duration; 0 for other types.
double tick_of(const arrow::DataType& type) {
  const auto tick = [](arrow::TimeUnit::type unit) {
    return std::pow(1e-3, static_cast<int>(unit));
  };
  if (type.id() == arrow::Type::TIMESTAMP) {
    return tick(static_cast<const arrow::TimestampType&>(type).unit());
  }
  if (type.id() != arrow::Type::DURATION) return 0;
  return tick(static_cast<const arrow::DurationType&>(type).unit());
}

// Reads the columns of one file. Neighbouring elements of a list share its conversion.
class LeafReader {
 public:
  explicit LeafReader(const std::string& name) : file_(name) {}

  [[nodiscard]] std::int64_t rows() const { return file_.rows(); }

  Column read(const Leaf& leaf, Kind kind, std::optional<Mark> decimal, const std::string& place,
              std::vector<std::string>& notes) {
    if (leaf.path != path_) load(leaf.path);
    if (chunks_.empty()) return {};
    const arrow::DataType& type = *chunks_.front()->type();
    const bool list = type.id() == arrow::Type::FIXED_SIZE_LIST;
    const bool number = arrow::is_numeric(type.id()) || arrow::is_decimal(type.id()) ||
                        type.id() == arrow::Type::BOOL;
    // A label may be too long a number for a float64.
    if (list || tick_of(type) > 0 || (number && kind != Kind::label)) return numbers(leaf, kind);
    TextColumn text(kind);
    for (const ArrayPointer& chunk : chunks_) {
      const ArrayPointer cast = file_.cast(*chunk, arrow::large_utf8());
      for (const auto cell : static_cast<const arrow::LargeStringArray&>(*cast)) {
        text.add(cell.value_or(""));
      }
    }
    return std::move(text).finish(decimal, place, notes);
  }

 private:
  void load(const std::vector<int>& path) {
    path_ = path;
    chunks_ = file_.read(path);
    doubles_.assign(chunks_.size(), nullptr);
  }

  Column numbers(const Leaf& leaf, Kind kind) {
    const double tick = tick_of(*chunks_.front()->type());
    Column column{.in_seconds = tick > 0};
    column.values.reserve(rows());
    for (std::size_t i = 0; i < chunks_.size(); ++i) {
      const arrow::Array& chunk = *chunks_[i];
      const auto* list = dynamic_cast<const arrow::FixedSizeListArray*>(&chunk);
      if (!doubles_[i]) {
        const ArrayPointer flat = list != nullptr ? list->values()
                                  : tick > 0      ? file_.cast(chunk, arrow::int64())
                                                  : chunks_[i];
        doubles_[i] = file_.cast(*flat, arrow::float64());
      }
      const auto& values = static_cast<const arrow::DoubleArray&>(*doubles_[i]);
      for (std::int64_t row = 0; row < chunk.length(); ++row) {
        const std::int64_t at = list != nullptr ? list->value_offset(row) + leaf.element : row;
        const double missing = kind == Kind::flag ? 0 : NAN;
        const bool valid = chunk.IsValid(row) && values.IsValid(at);
        column.values.push_back(valid ? values.Value(at) * (tick > 0 ? tick : 1) : missing);
      }
    }
    return column;
  }

  ArrowFile file_;
  std::vector<int> path_;
  arrow::ArrayVector chunks_;
  arrow::ArrayVector doubles_;
};

}  // namespace

Source open_arrow(const std::filesystem::path& path, const DataOptions& options) {
  Source source{.file = path.string()};
  std::vector<Leaf> leaves;
  list_leaves(ArrowFile(source.file).schema().fields(), "", {}, source, leaves);
  const std::optional<Mark> decimal = decimal_mark({}, options.decimal);
  source.read = [source, leaves, decimal](std::span<const Request> requests) {
    LeafReader reader(source.file);
    require_room(source.file, reader.rows(), std::ssize(requests));
    Cells cells;
    for (const auto& [column, kind] : requests) {
      const std::string place = source.file + ", " + source.describe(column);
      cells.columns.push_back(reader.read(leaves[column], kind, decimal, place, cells.notes));
    }
    cells.flaws.resize(requests.empty() ? 0 : cells.columns.front().values.size());
    return cells;
  };
  return source;
}

}  // namespace inlier::data
