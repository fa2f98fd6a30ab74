# @package _global_
auto:  # with PATH, search.generations unless that is given
  near: {like: 100, gaps: 300, any: 300}
