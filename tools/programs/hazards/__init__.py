"""Random programs that may be unsound. The compiler must refuse each, or else keep every promise when it runs."""
