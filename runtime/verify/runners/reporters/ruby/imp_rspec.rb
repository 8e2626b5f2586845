# Loaded by RSpec through SPEC_OPTS. It listens beside the project's formatters. ../__init__.py has the format.

module ImpRSpec
  REPORTS = "IMP_TEST_REPORTS".freeze

  class << self
    def claim
      name = "#{(Time.now.to_f * 1000).to_i}-#{Process.pid}.jsonl"
      @file = File.open(File.join(ENV.delete(REPORTS), name), "a")
      @file.sync = true
      write(runner: "rspec", path: Dir.pwd)
      @root = Dir.pwd
    end

    def broken(path)
      @broken = true
      write(path: File.expand_path(path, @root), names: [], status: "broken")
    end

    # In the order in which they are written, so that two of one name keep their ids under `--order random`.
    def finish(examples, finished)
      examples.sort_by { |each| [each.metadata[:rerun_file_path], each.metadata[:scoped_id].split(":").map(&:to_i)] }
              .each { |each| record(each) }
      broken(".") if RSpec.world.non_example_failure && !@broken
      write(finished: finished)
    end

    private

    def record(example)
      result = example.execution_result
      status = { passed: "passed", failed: "failed", pending: "skipped" }[result.status] or return
      status = "skipped" if RSpec.configuration.dry_run?
      # RSpec names such an example after its last matcher, whose values can differ from run to run.
      name = example.metadata[:description_args].empty? ? "(unnamed)" : example.description
      names = [*example.example_group.parent_groups.reverse.map(&:description), name]
      path = File.expand_path(example.metadata[:rerun_file_path], @root)
      write(path: path, names: names, status: status, cause: cause(result.exception))
    end

    def cause(error)
      return "" unless error
      return "set-up" if Array(error.backtrace).any? { |line| line =~ /run_before_(example|context_hooks)/ }

      error.class.name.to_s =~ /ExpectationNotMet|MockExpectation|Assertion/ ? "assertion" : error.class.name.to_s
    end

    def write(record)
      @file.puts(json(record))
    end

    # By hand, since loading the json gem now could activate another version than the Gemfile's.
    def json(value)
      case value
      when Hash then "{#{value.map { |key, each| "#{json(key.to_s)}:#{json(each)}" }.join(",")}}"
      when Array then "[#{value.map { |each| json(each) }.join(",")}]"
      when String
        text = value.dup.force_encoding("UTF-8").scrub
        %("#{text.gsub(/["\\\x00-\x1f]/) { |char| format("\\u%04x", char.ord) }}")
      else value.to_s
      end
    end
  end

  module Reporter
    def notify_non_example_exception(error, context)
      ImpRSpec.broken(context[/while loading (.+?)(?:\.\z| an `exit`)/, 1] || ".") if equal?(ImpRSpec.reporter)
      super
    end

    def finish
      # `$!` is set if an example has ended the process.
      ImpRSpec.finish(examples, $!.nil?) if equal?(ImpRSpec.reporter)
      super
    end
  end

  # Not that of a run which a test starts with a configuration of its own.
  def self.reporter
    @configuration.reporter
  end

  if File.directory?(ENV.fetch(REPORTS, ""))
    @configuration = RSpec.configuration
    claim
    RSpec::Core::Reporter.prepend(Reporter)
  end
end
